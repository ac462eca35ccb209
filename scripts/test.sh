#!/usr/bin/env bash
# Installs what the tests need, builds everything, and runs them.
#
#     scripts/test.sh [CTEST_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh g++
python3 -c 'import numpy' 2>/dev/null || scripts/install.sh python3-numpy
scripts/configure.sh
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
