#!/usr/bin/env python3
"""Measures the scheduler on this machine's CPU and its first OpenCL device, after calibrating them.

  workloads  each on both devices, against the better one alone; and each cluster's predicted time
             against its traced one
  overlap    with one thread for each device: two independent branches, and one large fusion
  planning   the time to plan 10,000 clusters for the example machine with two GPUs

The workloads are those that `compare.py --export FOLDER` writes. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "shapes"))
from libyoke import Program  # noqa: E402

DEVICES = ("cpu", "opencl")
BOTH = ",".join(DEVICES)
FEWEST_ROUNDS, MOST_ROUNDS = 3, 15


class Yoke:
    """The command, with a cache folder and so with profiles of its own."""

    def __init__(self, command: str, folder: Path, **variables: str) -> None:
        self.command, self.folder = command, folder
        folder.mkdir(mode=0o700, exist_ok=True)
        # `bench` fetches no result, so every plan here is made as its own is.
        own = {"YOKE_CACHE_DIR": str(folder), "YOKE_RESULTS": "anywhere"}
        self.environment = {**os.environ, **own, **variables}

    def call(self, *words: str) -> str:
        command = [self.command, *words]
        return subprocess.run(
            command, env=self.environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def json(self, *words: str) -> Any:
        return json.loads(self.call(*words, "--json"))

    def calibrate(self) -> None:
        print(self.call("devices", "--calibrate", f"--device={BOTH}"), flush=True)

    def run_ms(self, words: list[str], device: str) -> float:
        return float(self.json("bench", *words, f"--device={device}")["run_ms"])

    def traced_ms(self, words: list[str], device: str) -> dict[str, float]:
        """For each cluster, the median over the runs of the time that a run spends in it."""
        path = self.folder / "trace.json"
        self.call("bench", *words, f"--device={device}", f"--trace={path}")
        runs: list[dict[str, float]] = [defaultdict(float)]
        for event in json.loads(path.read_text())["traceEvents"]:
            if event["name"] == "run":
                runs.append(defaultdict(float))
            elif event["ph"] == "X":
                runs[-1][event["name"]] += event["dur"] / 1e3
        return {name: statistics.median(run[name] for run in runs[:-1]) for name in runs[0]}


def verdict(holds: bool, claim: str) -> bool:
    print(f"{'met' if holds else 'MISSED'}: {claim}\n", flush=True)
    return holds


def devices_of(plan: Any) -> str:
    return ",".join(sorted({c["device"] for c in plan["clusters"] if c["predicted_ms"]}))


def take_turns(yoke: Yoke, words: list[str], target: float) -> tuple[dict[str, float], float]:
    """The median times, and the speed-up of both devices over the better one.

    A shared machine's speed drifts, so times are compared within a round. A speed-up below the
    target gets more rounds, to tell a miss from noise.
    """
    rounds: list[dict[str, float]] = []
    speedup = 0.0
    while len(rounds) < (FEWEST_ROUNDS if speedup >= target else MOST_ROUNDS):
        rounds.append({device: yoke.run_ms(words, device) for device in (*DEVICES, BOTH)})
        speedup = min(statistics.median(r[device] / r[BOTH] for r in rounds) for device in DEVICES)
    return {device: statistics.median(r[device] for r in rounds) for device in rounds[0]}, speedup


def measure_workloads(yoke: Yoke, folders: list[Path], is_verbose: bool) -> bool:
    yoke.calibrate()
    slowest, errors = 0.0, []
    print(f"{'':20}{'cpu':>9}{'opencl':>9}{'both, ms':>10}{'ratio':>7}  placed on")
    for folder in folders:
        inputs = sorted(folder.glob("input*.npy"), key=lambda path: int(path.stem[5:]))
        words = [str(path) for path in (folder / "program.mlir", *inputs)]
        times, speedup = take_turns(yoke, words, 1 / 1.1)
        slowest = max(slowest, 1 / speedup)
        placed = devices_of(yoke.json("plan", words[0], f"--device={BOTH}"))
        print(
            f"{folder.name:20}{times['cpu']:9.2f}{times['opencl']:9.2f}{times[BOTH]:10.2f}"
            f"{1 / speedup:7.2f}  {placed}",
            flush=True,
        )
        for device in DEVICES:
            traced = yoke.traced_ms(words, device)
            for cluster in yoke.json("plan", words[0], f"--device={device}")["clusters"]:
                took = traced.get(cluster["name"], 0)
                if took > 0.1 * cluster["runs"] > 0:
                    errors.append(cluster["predicted_ms"] * cluster["runs"] / took)
                    if is_verbose:
                        print(f"    {cluster['name']} on {device}: {took:.2f} ms, {errors[-1]:.2f}")
    close = sum(0.5 <= error <= 2 for error in errors) / len(errors)
    return verdict(
        slowest <= 1.1, f"both devices take at most {slowest:.2f} of the better one's time (1.10)"
    ) & verdict(
        close >= 0.8,
        f"of {len(errors)} clusters over 100 us, {close:.0%} are within 2x of the prediction (80%)",
    )


def function(types: list[str], lines: list[str], results: dict[str, str]) -> str:
    parameters = ", ".join(f"%x{i}: {type}" for i, type in enumerate(types))
    given = ", ".join(results.values())
    lines = [*lines, f"return {', '.join(results)} : {given}"]
    return f"func.func @main({parameters}) -> ({given}) {{\n  " + "\n  ".join(lines) + "\n}\n"


def heavy_map(name: str, source: str, type: str) -> list[str]:
    """Lines that end by defining `name`."""
    ops = ["exponential", "log_plus_one", "tanh"] * 5
    names = [source, *(f"{name}_{i}" for i in range(len(ops) - 1)), name]
    return [f"{y} = stablehlo.{op} {x} : {type}" for op, x, y in zip(ops, names, names[1:])]


def overlap_programs() -> dict[str, tuple[str, list[str]]]:
    """Each with the types of its inputs. Branches of one shape would share a kernel."""
    whole, halves = "tensor<2048x1024xf32>", ["tensor<1024x1024xf32>", "tensor<2048x512xf32>"]
    lines = heavy_map("%y0", "%x0", halves[0]) + heavy_map("%y1", "%x1", halves[1])
    branches = function(halves, lines, {"%y0": halves[0], "%y1": halves[1]})
    fusion = function([whole], heavy_map("%y", "%x0", whole), {"%y": whole})
    return {"two branches": (branches, halves), "one fusion": (fusion, [whole])}


def measure_overlap(yoke: Yoke) -> bool:
    yoke.calibrate()
    holds = True
    for name, (text, types) in overlap_programs().items():
        words = [str(yoke.folder / "program.mlir")]
        Path(words[0]).write_text(text)
        for i, type in enumerate(types):
            shape = [int(size) for size in type.removeprefix("tensor<").split("x")[:-1]]
            words.append(str(yoke.folder / f"input{i}.npy"))
            np.save(words[-1], np.random.default_rng(i).random(shape, dtype=np.float32))
        print(yoke.call("plan", *words, f"--device={BOTH}").split("\n\n")[0])
        times, gain = take_turns(yoke, words, 1.5)
        figures = ", ".join(f"{device} {ms:.1f} ms" for device, ms in times.items())
        holds &= verdict(gain >= 1.5, f"{name}: {figures}; {gain:.2f} times as fast (1.5)")
    return holds


def long_program(count: int) -> str:
    """Two interleaved chains, with links to recent values. Every fourth op is a product."""
    type, choose = "tensor<256x256xf32>", random.Random(0).choice
    names, lines = ["%x0", "%x1"], []
    for i in range(count):
        operands = f"{names[-2]}, {choose(names[-20:])}"
        if i % 4:
            op = choose(["add", "multiply", "subtract"])
            lines.append(f"%{i} = stablehlo.{op} {operands} : {type}")
        else:
            lines.append(f"%{i} = stablehlo.dot {operands} : ({type}, {type}) -> {type}")
        names.append(f"%{i}")
    return function([type] * 2, lines, dict.fromkeys(names[-2:], type))


def measure_planning(library: str) -> bool:
    """A plan is made once and printed twice, so the difference is the making."""
    profile = str(ROOT / "examples" / "profiles" / "two_gpus.json")
    source, times = long_program(10_100), []  # a few ops are alike, and become one
    for _ in range(3):
        with Program(library, source, clustering="none", profile=profile) as program:
            start = time.perf_counter()
            program.plan((256, 256), (256, 256))
            middle = time.perf_counter()
            text = program.plan((256, 256), (256, 256))
            times.append(middle - start - (time.perf_counter() - middle))
    clusters, seconds = len(json.loads(text)["clusters"]), statistics.median(times)
    return verdict(
        clusters >= 10_000 and seconds < 1,
        f"planning {clusters} clusters, lowering included, takes {seconds:.2f} s (1)",
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["workloads", "overlap", "planning"])
    parser.add_argument("--workloads", nargs="+", type=Path, default=[], metavar="FOLDER/NAME")
    parser.add_argument("--yoke", default="build/yoke", help="the yoke command")
    parser.add_argument("--cache", type=Path, help="keep compiled kernels here between uses")
    parser.add_argument("--verbose", action="store_true", help="show each predicted / traced time")
    options = parser.parse_args()
    if options.only in (None, "workloads") and not options.workloads:
        parser.error("name the exported workloads with --workloads, or choose another part")
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        yoke = Yoke(options.yoke, folder)
        if options.only in (None, "planning"):
            holds &= measure_planning(str(Path(options.yoke).with_name("libyoke.so")))
        if options.only in (None, "overlap"):
            alone = {"YOKE_THREADS": "1", "POCL_MAX_PTHREAD_COUNT": "1"}
            holds &= measure_overlap(Yoke(options.yoke, folder, **alone))
        if options.only in (None, "workloads"):
            holds &= measure_workloads(yoke, options.workloads, options.verbose)
    return not holds


if __name__ == "__main__":
    sys.exit(main())
