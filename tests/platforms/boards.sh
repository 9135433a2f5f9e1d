#!/usr/bin/env bash
# Makes the wheels for boards, and a system of each kind to install them on, for `scripts/test --boards`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/setup arm qemu
# PYNQ's images have Python 3.10. Nobody offers that for armv7 alone, so there Debian's 3.11 runs in its place.
scripts/package --board aarch64 3.10
scripts/package --board armv7 3.10 3.11

scripts/unpack-debs build/boards/armhf armhf bookworm libstdc++6 python3 python3-cffi python3-distutils python3-jsonschema \
  python3-numpy
scripts/unpack-debs build/boards/arm64 arm64 bookworm libxrt1 libxrt-dev
[[ -d build/boards/python3.10 ]] || micromamba create --yes --quiet --override-channels --channel conda-forge \
  --platform linux-aarch64 --prefix "$PWD/build/boards/python3.10" python=3.10
# PYNQ imports IPython, and that of the tests' environment is too new for Python 3.10.
[[ -d build/boards/packages3.10 ]] || build/venv/bin/pip install --quiet --disable-pip-version-check --only-binary :all: \
  --platform manylinux2014_aarch64 --python-version 3.10 --target build/boards/packages3.10 cffi jsonschema 'numpy<2' 'pycparser<3' \
  ipython exceptiongroup
