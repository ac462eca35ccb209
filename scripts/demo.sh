#!/usr/bin/env bash
# Builds the command, and runs the retrieval example on the CPU and OpenCL together.
set -euo pipefail
cd "$(dirname "$0")/.."

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

scripts/configure.sh
cmake --build build --parallel "$(nproc)" --target yoke
show build/yoke devices
show build/yoke plan examples/retrieval.mlir --device=cpu,opencl --placement=affinity
show build/yoke run examples/retrieval.mlir examples/retrieval.npz --device=cpu,opencl --placement=affinity
