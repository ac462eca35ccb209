"""The ways to run a benchmark program that every comparison needs: JAX and the `yoke` command."""

import json
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from programs import Case, Tolerance

TURN_SECONDS = 0.25


class Engine(Protocol):
    def results(self) -> list[np.ndarray]: ...

    def run_ms(self) -> float: ...


def median_ms(action: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def output_of(command: list[str], seconds: float = 600) -> str:
    """A command that is given up takes its children with it, or they would spoil later timings."""
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, process_group=0) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise RuntimeError(f"exit {process.returncode}: {errors.strip()}")
    return output


def precision_of(case: Case) -> Any:
    """A context in which JAX keeps the case's types."""
    return jax.enable_x64(any(x.dtype == np.float64 for x in case[1]))


class JaxEngine:
    """A program compiled for one of JAX's platforms."""

    def __init__(self, case: Case, platform: str) -> None:
        device = jax.devices(platform)[0]
        self.inputs = [jax.device_put(x, device) for x in case[1]]
        lowered = jax.jit(case[0]).lower(*self.inputs)
        start = time.perf_counter()
        self.program = lowered.compile()
        self.compile_ms = (time.perf_counter() - start) * 1e3

    def results(self) -> list[np.ndarray]:
        return [np.asarray(x) for x in jax.tree.leaves(self.program(*self.inputs))]

    def run_ms(self) -> float:
        return median_ms(lambda: jax.block_until_ready(self.program(*self.inputs)))


class CommandEngine:
    """A program run by the `yoke` command."""

    def __init__(self, case: Case, yoke: str, flags: list[str], folder: Path) -> None:
        self.yoke, self.folder = yoke, folder
        self.words = [*map(str, export(case, folder)), *flags]
        self.compile_ms = json.loads(self.call("bench", "--json"))["compile_ms"]

    def call(self, verb: str, flag: str) -> str:
        return output_of([self.yoke, verb, *self.words, flag])

    def results(self) -> list[np.ndarray]:
        self.call("run", f"--output={self.folder / 'out.npz'}")
        with np.load(self.folder / "out.npz") as out:
            return [out[f"arr_{i}"] for i in range(len(out.files))]

    def run_ms(self) -> float:
        return float(json.loads(self.call("bench", "--json"))["run_ms"])


def export(case: Case, folder: Path) -> list[Path]:
    """Writes program.mlir and one .npy per input; returns their paths in order."""
    function, inputs = case
    folder.mkdir(parents=True, exist_ok=True)
    traced = jax.jit(function, keep_unused=True).trace(*inputs)
    paths = [folder / "program.mlir", *(folder / f"input{i}.npy" for i in range(len(inputs)))]
    paths[0].write_text(traced.lower(lowering_platforms=("cpu",)).as_text())
    for path, array in zip(paths[1:], inputs):
        np.save(path, array)
    return paths


def verify(results: list[np.ndarray], expected: list[np.ndarray], tolerance: Tolerance) -> None:
    for i, (got, want) in enumerate(zip(results, expected, strict=True)):
        if got.dtype.kind == want.dtype.kind == "V":  # NumPy saves bf16 as raw bytes
            got = got.view(want.dtype)
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            raise ValueError(f"result {i} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
        exact = want.astype(np.float64)
        allowed = tolerance.each * np.abs(exact) + tolerance.largest * np.abs(exact).max()
        rounds = jnp.issubdtype(want.dtype, jnp.floating)
        good = np.abs(got.astype(np.float64) - exact) <= (allowed if rounds else 0)
        if not good.all():
            at = np.argmin(good)
            raise ValueError(f"result {i}, element {at}: {got.flat[at]}, not {want.flat[at]}")
