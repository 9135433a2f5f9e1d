#!/usr/bin/env bash
# Unpacks Debian's latest XRT into the build folder, for `scripts/test --xrt-latest`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/setup qemu
scripts/unpack-debs build/xrt-latest/root amd64 'trixie trixie-backports' libxrt2 libxrt-alveo2 libxrt-npu2 libxrt-dev python3-xrt

# The hosts are built by this machine's compiler, with only XRT's headers from there.
mkdir -p build/xrt-latest/include
ln -sfn ../root/usr/include/xrt build/xrt-latest/include/xrt

# PYNQ reaches XRT through pyxrt from 3.1 on. Of what it needs, these are compiled; the rest is in the tests' environment.
install=(build/venv/bin/pip install --quiet --disable-pip-version-check --no-deps --target)
[[ -d build/xrt-latest/packages ]] || "${install[@]}" build/xrt-latest/packages --only-binary :all: \
  --platform manylinux2014_x86_64 --python-version 3.13 cffi numpy 'setuptools<80'
for version in 3.1.2 4.0.0; do
  [[ -d build/xrt-latest/pynq-$version ]] || "${install[@]}" "build/xrt-latest/pynq-$version" "pynq==$version"
done
