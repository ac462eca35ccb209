"""Other engines to compare with. Each gives None for a program that is not its kind of work."""

import ctypes
import ctypes.util
import hashlib
import importlib.util
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from engines import CommandEngine, Engine, export, median_ms, output_of
from programs import Case


class Job(NamedTuple):
    name: str
    case: Case
    folder: Path
    yoke: str  # the command


IREE_MODULES = Path("build/iree")  # kept between runs, since they are slow to compile
IREE_SECONDS = 5  # its sorts take quadratic time
IREE_TUNING = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
    "--iree-input-demote-f64-to-f32=false",
]


class Iree:
    """IREE's own commands, so that a program on which it hangs can be given up."""

    def __init__(self, case: Case, folder: Path) -> None:
        source, *inputs = export(case, folder)
        key = hashlib.sha256(source.read_bytes() + repr(IREE_TUNING).encode()).hexdigest()
        module = IREE_MODULES / f"{key}.vmfb"
        if not module.exists():
            IREE_MODULES.mkdir(parents=True, exist_ok=True)
            output_of(["iree-compile", str(source), *IREE_TUNING, "-o", str(module)], 60)
        self.words = [f"--module={module}", "--device=local-task", "--function=main"]
        for path, x in zip(inputs, case[1]):
            if x.dtype.kind == "V":  # it reads bf16 only as raw bytes
                x.tofile(path := path.with_suffix(".bin"))
                self.words.append(f"--input={'x'.join(map(str, x.shape))}xbf16=@{path}")
            else:
                self.words.append(f"--input=@{path}")
        self.types = jax.tree.leaves(jax.eval_shape(case[0], *case[1]))
        self.paths = [folder / f"result{i}.bin" for i in range(len(self.types))]

    def results(self) -> list[np.ndarray]:
        outputs = [f"--output=@{path}" for path in self.paths]
        output_of(["iree-run-module", *self.words, *outputs], IREE_SECONDS)
        return [np.fromfile(p, t.dtype).reshape(t.shape) for p, t in zip(self.paths, self.types)]

    def run_ms(self) -> float:
        timing = ["--benchmark_format=json", "--benchmark_min_time=0.1s", "--time_unit=ms"]
        text = output_of(["iree-benchmark-module", *self.words, *timing], 10 * IREE_SECONDS)
        return float(json.loads(text)["benchmarks"][0]["real_time"])


class Function:
    """A Python function with one result."""

    def __init__(self, action: Callable[[], np.ndarray]) -> None:
        self.action = action

    def results(self) -> list[np.ndarray]:
        return [self.action()]

    def run_ms(self) -> float:
        return median_ms(self.action)


# NumPy's sorts, and its matrix products, which are OpenBLAS's.
IN_NUMPY: dict[str, Callable[..., Any]] = {
    "argsort_then_slice": lambda x: np.argsort(x, kind="stable")[:, :10].astype(np.int32),
    "sort_then_tail": lambda x: np.sort(x)[-100:],
    "sort_flat": np.sort,
    "argsort_rows": lambda x: np.argsort(x, kind="stable").astype(np.int32),
    "matmul": np.matmul,
    "matvec": np.matmul,
    "f64_matmul": np.matmul,
}


def on_numpy(job: Job) -> Engine | None:
    return Function(lambda: IN_NUMPY[job.name](*job.case[1])) if job.name in IN_NUMPY else None


def on_onednn(job: Job) -> Engine | None:
    if job.name not in ("matmul", "matvec"):
        return None
    sgemm = ctypes.CDLL(ctypes.util.find_library("dnnl")).dnnl_sgemm
    size, factor, matrix = ctypes.c_int64, ctypes.c_float, np.ctypeslib.ndpointer(np.float32)
    flag, rows = ctypes.c_char, (matrix, size)
    sgemm.argtypes = [flag, flag, size, size, size, factor, *rows, *rows, factor, *rows]
    a, b = job.case[1]
    (m, k), n = a.shape, b.shape[1]
    c = np.empty((m, n), np.float32)

    def multiply() -> np.ndarray:
        if sgemm(b"N", b"N", m, n, k, 1, a, k, b, n, 0, c, n):
            raise RuntimeError("dnnl_sgemm failed")
        return c

    return Function(multiply)


def on_tinygrad(job: Job) -> Engine | None:
    from tinygrad_programs import IN_TINYGRAD, Tinygrad  # noqa: PLC0415

    return Tinygrad(job.name, job.case) if job.name in IN_TINYGRAD else None


def on_command(job: Job) -> Engine:
    return CommandEngine(job.case, job.yoke, [], job.folder)


class Peer(NamedTuple):
    title: str
    start: Callable[[Job], Engine | None]
    is_installed: Callable[[], Any]
    uses_opencl: bool = False


PEERS = {
    "iree": Peer(
        "IREE", lambda job: Iree(job.case, job.folder), lambda: shutil.which("iree-compile")
    ),
    "numpy": Peer("NumPy", on_numpy, lambda: True),
    "onednn": Peer("oneDNN", on_onednn, lambda: ctypes.util.find_library("dnnl")),
    "tinygrad": Peer("tinygrad", on_tinygrad, lambda: importlib.util.find_spec("tinygrad"), True),
    "command": Peer("the command", on_command, lambda: False),  # for --platform
}
