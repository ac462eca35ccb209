#!/usr/bin/env python3
"""Writes the benchmark programs to tests/benchmarks, as the StableHLO that `yoke qualify` times.

Each file opens with its tolerance, and with how to draw each input: see docs/install.md.
"""

from pathlib import Path

import jax
import numpy as np
from programs import PROGRAMS, Data, Program

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "benchmarks"


class Recorder(Data):
    """Remembers how each array was drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.drawn: list[tuple[np.ndarray, str]] = []

    def note(self, array: np.ndarray, recipe: str) -> np.ndarray:
        self.drawn.append((array, recipe))
        return array

    def normal(self, *shape: int, std: float = 1.0) -> np.ndarray:
        return self.note(super().normal(*shape, std=std), f"normal 0 {std:g}")

    def uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return self.note(super().uniform(low, high, *shape), f"uniform {low:g} {high:g}")

    def index(self, bound: int, *shape: int) -> np.ndarray:
        return self.note(super().index(bound, *shape), f"integers 0 {bound}")

    def grid(self, *shape: int) -> np.ndarray:
        return self.note(super().grid(*shape), "eighths -8 9")

    def recipe(self, array: np.ndarray) -> str:
        if array.dtype == np.uint32:  # a key for jax.random
            return f"integers 0 {2**32}"
        return next(recipe for drawn, recipe in self.drawn if drawn is array)


def as_text(program: Program) -> str:
    data = Recorder()
    function, inputs = program.build(data)
    traced = jax.jit(function, keep_unused=True).trace(*inputs)
    lines = [
        "// Written by benchmarks/export.py.",
        f"// tolerance: {program.tolerance.each:g} {program.tolerance.largest:g}",
        *(f"// input: {data.recipe(array)}" for array in inputs),
        traced.lower(lowering_platforms=("cpu",)).as_text(),
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, program in PROGRAMS.items():
        (FOLDER / f"{name}.mlir").write_text(as_text(program))
