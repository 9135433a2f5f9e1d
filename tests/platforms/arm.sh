#!/usr/bin/env bash
# Cross-builds the capture library and unpacks Debian's ARM libraries, for `scripts/test --arm`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/setup arm qemu
scripts/unpack-debs build/arm/arm64 arm64 bookworm libxrt1 libxrt-dev ocl-icd-opencl-dev uuid-dev
scripts/unpack-debs build/arm/armhf armhf bookworm ocl-icd-opencl-dev pocl-opencl-icd libuuid1

# Only these of this machine's headers suit another architecture.
mkdir -p build/arm/include
ln -sfn /usr/include/{CL,boost,uuid,xrt} build/arm/include/

for triplet in aarch64-linux-gnu arm-linux-gnueabihf; do
  cmake -S . -B "build/arm/$triplet" -G Ninja -DXFERPROF_TOOLS=OFF -DXFERPROF_WERROR=ON -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_C_COMPILER="$triplet-gcc" -DCMAKE_CXX_COMPILER="$triplet-g++" >/dev/null
  cmake --build "build/arm/$triplet" --parallel "$(nproc)"
done
