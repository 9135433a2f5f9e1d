#!/usr/bin/env bash
# Installs Intel's OpenCL runtimes for CPUs and for FPGA emulation into the build folder, for `scripts/test --intel`.
set -euo pipefail
cd "$(dirname "$0")/../.."

[[ -f build/intel/root/lib/libintelocl_emu.so ]] ||
  build/venv/bin/pip install --quiet --disable-pip-version-check --no-deps --prefix build/intel/root \
    intel-{opencl-rt,opencl-fpga-emu-rt,cmplr-lib-rt}==2025.0.5 tbb==2022.0.0 tcmlib
