#!/usr/bin/env bash
# Makes the packages, for `scripts/test --package`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/setup sandbox
scripts/package 3.8 3.11
# The libstdc++ of GCC 7, as an old Vitis puts it first on LD_LIBRARY_PATH.
[[ -d build/package/old-runtime ]] || micromamba create --yes --quiet --override-channels --channel conda-forge \
  --prefix "$PWD/build/package/old-runtime" libstdcxx-ng=7.3 libgcc-ng=7.3
