#!/usr/bin/env python3
"""Runs the grid's kernels under Oclgrind, which finds races, uninitialised reads and API misuse.

DEVICE/suite/FILE     a file of the conformance suite
DEVICE/workload/NAME  a small version of a benchmark program; these need JAX

It also checks that no kernel uses f64 unless its program does.
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from common import (
    GRID,
    ON_OCLGRIND,
    ROOT,
    Check,
    output_of,
    parser_for,
    run_checks,
    run_workload,
    sources_in,
)

OCLGRIND = ["oclgrind", "--data-races", "--uninitialized", "--check-api"]
DEVICES = {
    "usual": [],
    "narrow": ["--max-wgsize", "64"],
    "tiny": ["--max-wgsize", "1", "--local-mem-size", "1024"],
}
SUITE = ROOT / "tests" / "conformance"
SEPARATOR = "\n// -----\n"
HUGE_TENSOR = re.compile(r"tensor<\d{7}")  # millions of elements, which would take hours


def refuse_f64(folder: Path) -> None:
    for source in folder.glob("*.cl"):
        if "double" in source.read_text():
            raise ValueError("a program without f64 has a kernel that needs it")


def check_file(command: list[str], path: Path, folder: Path) -> str:
    """Each case gets a process, since Oclgrind's record of a freed buffer spoils the next one's."""
    cases = path.read_text().split(SEPARATOR)
    for number, case in enumerate(cases, 1):
        if HUGE_TENSOR.search(case):
            continue
        part = folder / f"case{number}.mlir"
        part.write_text(case)
        dump = [] if "f64" in case else [f"--opencl-dump={folder}"]
        output_of([*command, "check", part, *ON_OCLGRIND, *GRID, *dump])
    refuse_f64(folder)
    huge = sum(bool(HUGE_TENSOR.search(case)) for case in cases)
    return f"{len(cases) - huge} cases" + (f"; {huge} left out as too large" if huge else "")


def check_workload(command: list[str], name: str, folder: Path) -> str:
    from small_data import SmallData

    run_workload(name, SmallData(name), [*command, "run", *ON_OCLGRIND], folder)
    refuse_f64(folder)
    kernels = sum(source.read_text().count("\nkernel ") for source in sources_in(folder))
    return f"{kernels} kernels"


def all_checks(yoke: str, with_workloads: bool) -> Iterator[tuple[str, Check]]:
    for device, limits in DEVICES.items():
        command = [*OCLGRIND, *limits, yoke]
        for path in sorted(SUITE.rglob("*.mlir")):
            yield f"{device}/suite/{path.relative_to(SUITE)}", partial(check_file, command, path)
        if with_workloads:
            from programs import PROGRAMS

            for name in PROGRAMS:
                yield f"{device}/workload/{name}", partial(check_workload, command, name)


def main() -> int:
    arguments = parser_for(__doc__).parse_args()
    only_suite = arguments.names and all("suite" in name for name in arguments.names)
    return run_checks(all_checks(arguments.yoke, not only_suite), arguments.names)


if __name__ == "__main__":
    sys.exit(main())
