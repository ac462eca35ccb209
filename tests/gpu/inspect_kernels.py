#!/usr/bin/env python3
"""Checks the benchmark programs' grid kernels without a GPU.

traffic/NAME    the bytes that they move to and from global memory, as Oclgrind counts them
registers/NAME  that LLVM keeps all their variables in registers, for AMD and for NVIDIA

Needs JAX, Oclgrind, an OpenCL driver, clang-19 and libclc-19.
"""

import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
from common import ON_OCLGRIND, Check, output_of, parser_for, run_checks, run_workload, sources_in
from programs import PROGRAMS, Data

MOST_TRAFFIC = 1.2

# For each program: the scale that Oclgrind runs it at, and how many elements of its operands, all
# of 4 bytes, one element of a result uses. An element that is used again counts once.
USES: dict[str, tuple[float, float]] = {
    "bias_gelu": (1 / 128, 2),
    "black_scholes": (1 / 512, 3),
    "adam_update": (1 / 256, 4),
    "broadcast_rank5": (1 / 16, 3),
    "random_normal": (1 / 256, 2),
    "softmax": (1 / 128, 1),
    "layer_norm": (1 / 256, 2),
    "embedding_bag": (1 / 128, 32 * (1 + 1 / 4)),  # an index serves a vector of four
}

CLANG = ["clang-19", "-x", "cl", "-cl-std=CL1.2", "-O2", "-S", "-o", "-", "-w", "-nogpulib"]
AMD = ["-target", "amdgcn-mesa-mesa3d", "-mcpu=gfx900"], "gfx900-amdgcn-mesa-mesa3d.bc"
NVIDIA = ["-target", "nvptx64--nvidiacl"], "nvptx64--nvidiacl.bc"


def global_bytes(counts: str, access: str) -> int:
    if re.search(r"vload|vstore|atomic_", counts):
        raise ValueError("memory is reached through calls, whose bytes are not counted")
    lines = re.findall(rf"- {access} global \(([\d,]+) bytes\)", counts)
    return sum(int(line.replace(",", "")) for line in lines)


def check_traffic(yoke: str, name: str, folder: Path) -> str:
    scale, uses = USES[name]
    command = ["oclgrind", "--inst-counts", yoke, "run", *ON_OCLGRIND]
    counts = run_workload(name, Data(scale=scale), command, folder)
    read, written = global_bytes(counts, "load"), global_bytes(counts, "store")
    with np.load(folder / "out.npz") as out:
        results = [out[key].nbytes for key in out.files]
    ratio = (read + written) / (uses * results[0] + sum(results))
    report = f"{read:,} bytes read and {written:,} written: {ratio:.2f} of the bound"
    if written != sum(results) or not read or ratio > MOST_TRAFFIC:
        raise ValueError(f"{report}; the results have {sum(results):,} bytes")
    return report


def assembly(folder: Path, target: tuple[list[str], str]) -> str:
    flags, library = target
    link = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"/usr/lib/clc/{library}"]
    return "".join(output_of([*CLANG, *flags, *link, source]) for source in sources_in(folder))


def check_registers(yoke: str, name: str, folder: Path) -> str:
    run_workload(name, Data(), [yoke, "run", "--device=opencl"], folder)
    amd, nvidia = assembly(folder, AMD), assembly(folder, NVIDIA)
    scratch = [int(size) for size in re.findall(r"; ScratchSize: (\d+)", amd)]
    if not scratch or any(scratch):
        raise ValueError(f"on gfx900 the bytes of scratch are {scratch}")
    if arrays := re.findall(r"^\s*\.local .*", nvidia, re.MULTILINE):
        raise ValueError(f"on nvptx64 there is {arrays[0].strip()}")
    registers = max(int(count) for count in re.findall(r"; NumVgprs: (\d+)", amd))
    return f"no scratch; at most {registers} vector registers on gfx900"


def main() -> int:
    arguments = parser_for(__doc__).parse_args()
    checks: list[tuple[str, Check]] = [
        *((f"traffic/{n}", partial(check_traffic, arguments.yoke, n)) for n in USES),
        *((f"registers/{n}", partial(check_registers, arguments.yoke, n)) for n in PROGRAMS),
    ]
    return run_checks(checks, arguments.names)


if __name__ == "__main__":
    sys.exit(main())
