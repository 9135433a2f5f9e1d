#!/usr/bin/env bash
# Unpacks Debian's latest XRT into the build folder, for `scripts/test --xrt-latest`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/setup qemu
scripts/unpack-debs build/xrt-latest/root amd64 'trixie trixie-backports' libxrt2 libxrt-alveo2 libxrt-npu2 libxrt-dev python3-xrt

# The hosts are built by this machine's compiler, with only XRT's headers from there.
mkdir -p build/xrt-latest/include
ln -sfn ../root/usr/include/xrt build/xrt-latest/include/xrt
