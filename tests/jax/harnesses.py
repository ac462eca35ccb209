"""Runs JAX's own test harnesses on XLA:CPU and on yoke, and compares the answers.

    PYTHONPATH=build/python python tests/jax/harnesses.py --share=0.1 --seed=1 --keep=FOLDER

Each platform runs in a process of its own, which is started again if it dies. Exits 1 if yoke
crashes, or disagrees on a harness that disagreements.txt doesn't list.
"""

import argparse
import faulthandler
import os
import pickle
import re
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
from agreement import difference

LISTED = Path(__file__).with_name("disagreements.txt")
SECONDS_EACH = 300
CRASHED = "the process died"


@dataclass
class Answer:
    group: str
    inputs: list[np.ndarray] = field(default_factory=list)
    results: list[np.ndarray] = field(default_factory=list)
    error: str = ""


class Answers:
    """What one platform has answered so far, by the harness's name."""

    def __init__(self, options: argparse.Namespace, platform: str) -> None:
        name = platform if platform == "cpu" else f"yoke-{os.environ.get('YOKE_DEVICE', 'auto')}"
        path = options.keep / f"{name}{'-x64' * options.x64}.sqlite"
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.execute("pragma synchronous = off")
        self.db.execute("create table if not exists answers (name text primary key, answer blob)")

    def names(self) -> list[str]:
        return [name for (name,) in self.db.execute("select name from answers order by name")]

    def get(self, name: str) -> Answer | None:
        row = self.db.execute("select answer from answers where name = ?", (name,)).fetchone()
        return Answer(**pickle.loads(row[0])) if row else None

    def put(self, name: str, answer: Answer) -> None:
        self.db.execute("replace into answers values (?, ?)", (name, pickle.dumps(vars(answer))))

    def forget(self, name: str) -> None:
        self.db.execute("delete from answers where name = ?", (name,))


def is_chosen(name: str, options: argparse.Namespace) -> bool:
    draw = np.random.default_rng([options.seed, zlib.crc32(name.encode())]).random()
    return draw < options.share and re.search(options.only, name) is not None


# In a platform's process


def run_harness(harness: Any, compiled: dict[Any, Any]) -> Answer:
    import jax

    def to_numpy(tree: Any) -> list[np.ndarray]:
        def is_key(x: Any) -> bool:
            return isinstance(x, jax.Array) and jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)

        return [np.array(jax.random.key_data(x) if is_key(x) else x) for x in jax.tree.leaves(tree)]

    try:
        rng = np.random.RandomState(zlib.crc32(harness.fullname.encode()))
        inputs = harness.dyn_args_maker(rng)
        lowered = jax.jit(harness.dyn_fun).lower(*inputs)
        key = (lowered.as_text(), str(lowered.in_avals), lowered.out_tree)
        if key not in compiled:  # a third of the harnesses repeat another's program
            compiled[key] = lowered.compile()
        results = compiled[key](*inputs)
        return Answer(harness.group_name, to_numpy(inputs), to_numpy(results))
    except Exception as error:
        return Answer(harness.group_name, error=f"{type(error).__name__}: {error}")


def work(options: argparse.Namespace) -> None:
    np.random.seed(0)  # some harnesses draw their inputs as they are defined
    del sys.argv[1:]  # and their module reads flags
    import jax
    from jax._src.internal_test_util.test_harnesses import all_harnesses

    assert jax.default_backend() == options.worker
    answers, expected = Answers(options, options.worker), Answers(options, "cpu")
    done = set(answers.names())
    compiled: dict[Any, Any] = {}
    for harness in all_harnesses:
        name = harness.fullname
        if name in done or not is_chosen(name, options):
            continue
        if (want := expected.get(name)) and want.error:
            continue
        answers.put(name, Answer(harness.group_name, error=CRASHED))  # unless it is replaced
        faulthandler.dump_traceback_later(SECONDS_EACH, exit=True)
        answers.put(name, run_harness(harness, compiled))
        if len(compiled) == 200:
            compiled.clear()
            jax.clear_caches()
    faulthandler.cancel_dump_traceback_later()


# In the parent


def collect(options: argparse.Namespace, platforms: str) -> None:
    platform = platforms.split(",")[0]
    command = [sys.executable, *sys.argv, f"--keep={options.keep}", f"--worker={platform}"]
    environment = {"JAX_PLATFORMS": platforms, "JAX_ENABLE_X64": str(int(options.x64))}
    answers = Answers(options, platform)
    while True:
        before = len(answers.names())
        status = subprocess.run(command, env=os.environ | environment, check=False).returncode
        if status == 0:
            return
        if len(answers.names()) == before:
            sys.exit(f"the process for {platform} failed outside any harness, with status {status}")


def judge(options: argparse.Namespace) -> dict[str, str]:
    """What is wrong, or "", for each chosen harness that ran on both platforms."""
    expected, answers = Answers(options, "cpu"), Answers(options, "yoke")
    faults = {}
    for name in answers.names():
        want, got = expected.get(name), answers.get(name)
        if want and got and not want.error and is_chosen(name, options):
            faults[name] = got.error or difference(
                got.group, want.inputs, got.results, want.results
            )
    return faults


def report(faults: dict[str, str]) -> bool:
    lines = LISTED.read_text().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    tally: Counter[str] = Counter()
    for name, fault in faults.items():
        if fault in ("", CRASHED):
            outcome = "crashed" if fault else "agree"
        else:
            outcome = "listed" if any(fnmatchcase(name, p) for p in patterns) else "unlisted"
        tally[outcome] += 1
        if fault:
            print(f"{outcome:8} {name}\n         {' '.join(fault.split())[:300]}")
    share = tally["agree"] / max(len(faults), 1)
    print(
        f"{tally['agree']} of {len(faults)} agree ({share:.2%}); {tally['listed']} listed, "
        f"{tally['unlisted']} unlisted, {tally['crashed']} crashed"
    )
    return bool(faults) and not tally["unlisted"] and not tally["crashed"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--share", type=float, default=1.0, help="the part to run, from 0 to 1")
    parser.add_argument("--seed", type=int, default=0, help="chooses that part")
    parser.add_argument("--only", default="", help="a regular expression for names")
    parser.add_argument("--x64", action="store_true", help="with JAX's 64-bit types")
    parser.add_argument("--keep", type=Path, help="a folder for answers, which later runs reuse")
    parser.add_argument("--retry", action="store_true", help="run again what did not agree")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.worker:
        work(options)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        options.keep.mkdir(parents=True, exist_ok=True)
        if options.retry:
            answers = Answers(options, "yoke")
            for name, fault in judge(options).items():
                if fault:
                    answers.forget(name)
        collect(options, "cpu")
        collect(options, "yoke,cpu")
        return 0 if report(judge(options)) else 1


if __name__ == "__main__":
    sys.exit(main())
