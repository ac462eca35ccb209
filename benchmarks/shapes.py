#!/usr/bin/env python3
"""Calls programs with a symbolic leading size at many sizes, beside XLA:CPU, which recompiles.

For each program it prints at which sizes yoke compiled a kernel, what a first call at a new size
costs beyond a steady one, and how the steady call compares with the same program exported for one
size. Exits 1 if a result is wrong.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from engines import verify
from jax import export
from programs import PROGRAMS, Data

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "shapes"))
from libyoke import Program  # noqa: E402

VARYING_INPUT = {"retrieval": 1, "transformer": 0}
XLA_EVERY = 20  # XLA recompiles for, and checks, one size in this many


def seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def steady(action: Callable[[], Any], calls: int) -> float:
    return statistics.median(seconds(action) for _ in range(calls))


def slowdown(action: Callable[[], Any], other: Callable[[], Any]) -> float:
    other()
    return statistics.median(steady(action, 3) / steady(other, 3) for _ in range(5))


def exported(function: Callable[..., Any], inputs: list[np.ndarray], symbolic: int = -1) -> str:
    (n,) = export.symbolic_shape("n")
    specs = [
        jax.ShapeDtypeStruct((n, *x.shape[1:]) if i == symbolic else x.shape, x.dtype)
        for i, x in enumerate(inputs)
    ]
    return str(export.export(jax.jit(function), platforms=["cpu"])(*specs).mlir_module())


def caller(program: Program, inputs: list[np.ndarray]) -> Callable[[], list[np.ndarray]]:
    return lambda: program(*inputs)


def measure(library: str, name: str, sizes: int) -> None:
    function, inputs = PROGRAMS[name].build(Data())
    varying = VARYING_INPUT[name]
    program = Program(library, exported(function, inputs, varying), device="cpu")
    compiled_at, excess, recompiles, slowdowns = [], [], [], []
    for size in range(1, sizes + 1):
        sized = list(inputs)
        sized[varying] = np.resize(inputs[varying], (size, *inputs[varying].shape[1:]))
        call, before = caller(program, sized), program.kernels_compiled()
        excess.append(seconds(call) - steady(call, 3))
        if program.kernels_compiled() > before:
            compiled_at.append(size)
        if size % XLA_EVERY == 0:
            lowered = jax.jit(function).lower(*sized)
            start = time.perf_counter()
            xla = lowered.compile()
            recompiles.append(time.perf_counter() - start)
            wanted = [np.asarray(x) for x in jax.tree.leaves(xla(*sized))]
            verify(call(), wanted, PROGRAMS[name].tolerance)
            with Program(library, exported(function, sized), device="cpu") as fixed:
                slowdowns.append(slowdown(call, caller(fixed, sized)))
    first, recompile = statistics.median(excess) * 1e3, statistics.median(recompiles) * 1e3
    print(f"{name}: kernels compiled at sizes {compiled_at} of {sizes}")
    print(f"  a first call costs {first:.2f} ms more; XLA recompiles in {recompile:.0f} ms")
    print(
        f"  steady time over the static program's: median {statistics.median(slowdowns):.2f},"
        f" worst {max(slowdowns):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="build/libyoke.so")
    parser.add_argument("--sizes", type=int, default=200)
    options = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    for name in VARYING_INPUT:
        measure(options.library, name, options.sizes)


if __name__ == "__main__":
    main()
