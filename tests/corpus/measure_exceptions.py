"""Rewrites exceptions.txt, from the cases of StableHLO's corpus that yoke misses.

    python3 tests/corpus/measure_exceptions.py build/yoke CORPUS

Each such case is evaluated in long double. It is listed only if yoke's error against that result is
no worse than the error of the file's own expected values, or is within the bound that
docs/accuracy.md gives. Any other miss is a fault: it is reported, and the exit status is 1.
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

HEADER = """\
# Cases of StableHLO's corpus that yoke misses by rounding alone, for `yoke check --exceptions`.
# measure_exceptions.py writes this file, and docs/testing.md explains it.
#
# The third column is how far yoke may be from the file's values. The errors after it are from a
# long double result: the relative 2-norm, or the worst element in ULP (of a complex's larger part).
"""

# An entry's kinds of device, and the runs that it covers. The first run finds the misses.
GROUPS = {
    "reference": [["--device=reference"]],
    "cpu,opencl": [
        ["--device=cpu"],
        ["--device=opencl", "--opencl-loops=grid"],
        ["--device=opencl", "--opencl-loops=simd"],
    ],
}

# A sum's order follows the vector width, so another machine's norm differs a little.
NORM_MARGIN = 1.2


class Fault(Exception):
    """A miss that cannot be listed."""


@dataclass
class Case:
    text: str
    inputs: list[Array]  # in long double
    expected: Array

    def attribute(self, name: str) -> str:
        return find(rf"\b{name} = +(\[.*?\]|#.*?>|\w+)", self.text)[1]

    def epsilon(self) -> float:
        return float(np.finfo(self.expected.dtype).eps)


@dataclass
class Exact:
    """A case's true result, and the error that docs/accuracy.md allows, if it gives one."""

    value: Array
    measure: str
    bound: float | None = None


def find(pattern: str, text: str) -> re.Match[str]:
    match = re.search(pattern, text)
    if not match:
        raise Fault(f"it has nothing like {pattern}")
    return match


# Exact results


def transform(x: Array, axis: int, sign: int) -> Array:
    n = x.shape[axis]
    turns = (np.outer(range(n), range(n)) % n).astype(np.longdouble) / n
    matrix = np.exp(sign * 2j * np.arccos(np.longdouble(-1)) * turns)
    along_last: Array = np.moveaxis(x, axis, -1) @ matrix
    return np.moveaxis(along_last, -1, axis)


def fft(case: Case) -> Exact:
    kind = case.attribute("type")
    lengths = [int(n) for n in re.findall(r"\d+", case.attribute("length"))]
    sign = 1 if kind.startswith("I") else -1
    x = case.inputs[0]
    for axis in range(-len(lengths), -1):
        x = transform(x, axis, sign)
    if kind == "IRFFT":
        x = np.concatenate([x, x[..., (lengths[-1] - 1) // 2 : 0 : -1].conj()], axis=-1)
    x = transform(x, -1, sign)[..., : case.expected.shape[-1]]
    x = x / math.prod(lengths) if sign > 0 else x
    return Exact(x.real if kind == "IRFFT" else x, "norm", 4 * case.epsilon())


def triangular_solve(case: Case) -> Exact:
    form = [case.attribute(name) for name in ("left_side", "lower", "unit_diagonal")]
    if form != ["false"] * 3 or "NO_TRANSPOSE" not in case.attribute("transpose_a"):
        raise Fault("only x a = b, with an upper a, has an exact result here")
    a, x = np.triu(case.inputs[0]), case.inputs[1].copy()
    for j in range(a.shape[-1]):
        x[..., j : j + 1] -= x[..., :j] @ a[..., :j, j : j + 1]
        x[..., j] /= a[..., j, j, None]
    return Exact(x, "norm")


def elementwise(function: Callable[..., Array], bound: float | None) -> Callable[[Case], Exact]:
    return lambda case: Exact(function(*case.inputs), "ulp", bound)


def cumprod(case: Case) -> Exact:
    window = find(r"window_dimensions = array<i64: (.*?)>", case.text)[1].split(", ")
    return Exact(np.cumprod(case.inputs[0], axis=np.argmax([int(n) for n in window])), "ulp")


# By the start of a file's name. sin_complex spells the sine out in real ops, so has no one bound.
EXACT = {
    "cosh_float": elementwise(np.cosh, 1),
    "cumprod_": cumprod,
    "fft_": fft,
    "pow_complex": elementwise(np.power, 1.5),
    "sin_complex": elementwise(np.sin, None),
    "sinh_float": elementwise(np.sinh, 1),
    "tanh_float": elementwise(np.tanh, 2),
    "triangular_solve_": triangular_solve,
}


# Errors


def parts(x: Array) -> Array:
    return np.stack([x.real, x.imag]) if np.iscomplexobj(x) else x[None]


def error(measure: str, got: Array, exact: Array) -> float:
    difference = parts(got - exact)
    if measure == "norm":
        return float(np.sqrt(np.sum(difference**2) / np.sum(parts(exact) ** 2)))
    ulp = np.spacing(np.abs(parts(exact)).max(axis=0).astype(got.real.dtype))
    return float(np.max(np.abs(difference) / ulp))


def ordinal(x: Array) -> Array:
    """Each part's place among the floats of its type."""
    magnitude = np.abs(parts(x)).view(f"i{x.real.itemsize}").astype(np.longdouble)
    return np.asarray(np.copysign(magnitude, parts(x)))


def allowance(measure: str, results: list[Array], expected: Array) -> str:
    """The distance from the file's values that `yoke check` will let pass."""
    if measure == "ulp":
        return f"ulp={max(np.abs(ordinal(x) - ordinal(expected)).max() for x in results):.0f}"
    return f"norm={NORM_MARGIN * max(error(measure, x, expected) for x in results):.2g}"


# Running yoke


def run(yoke: Path, text: str, inputs: list[Array], flags: list[str]) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder) / "in.npz", Path(folder) / "out.npz"
        np.savez(given, *inputs)
        command = [str(yoke), "run", "-", str(given), f"--output={output}", *flags]
        if subprocess.run(command, input=text, text=True, check=False).returncode:
            raise Fault("it does not run")
        with np.load(output) as results:
            return list(results.values())


def with_parameters(text: str) -> str:
    """The program without its check, taking its inputs as parameters so that nothing is folded."""
    call = find(r"(%\w+)(?::\d+)? = call @inputs\(\) : \(\) -> (.*)", text)
    types = re.findall(r"tensor<(?:[^<>]|<\w+>)*>", call[2])
    parameters = ", ".join(f"%input{i}: {type}" for i, type in enumerate(types))
    start = text.index("@main()")
    end = text.index("func.func", start)
    main = re.sub(r".*(call @inputs\(|@check\.).*", "", text[start:end])
    main = re.sub(rf"{call[1]}\b(?:#(\d+))?", lambda use: f"%input{use[1] or 0}", main)
    return text[:start] + main.replace("@main()", f"@main({parameters})") + text[end:]


def find_misses(yoke: Path, corpus: Path, flags: list[str]) -> list[str]:
    command = [str(yoke), "check", "testdata", "interpret", "math", *flags]
    output = subprocess.run(command, cwd=corpus, stdout=subprocess.PIPE, text=True, check=False)
    if not re.search(r"\d+ passed, \d+ failed", output.stdout):
        sys.exit(f"{' '.join(command)} did not finish")
    return re.findall(r"^FAILED (\S+)", output.stdout, re.MULTILINE)


def justify(yoke: Path, path: Path, runs: list[list[str]]) -> str:
    """The bound and the reason of the case's entry."""
    evaluate = next((f for start, f in EXACT.items() if path.name.startswith(start)), None)
    if not evaluate:
        raise Fault("there is no exact result for it")
    text = path.read_text()
    inputs = run(yoke, text, [], ["--device=reference", "--entry=inputs"])
    (expected,) = run(yoke, text, [], ["--device=reference", "--entry=expected"])
    wide = [x.astype(np.result_type(x, np.longdouble)) for x in inputs]
    case = Case(text, wide, expected)
    exact = evaluate(case)
    # Against a wrong exact result, any answer could look as good as the file's.
    if not error("norm", expected, exact.value) < 100 * case.epsilon():
        raise Fault("the file's values differ from the exact result by more than rounding")
    results = [run(yoke, with_parameters(text), inputs, flags)[0] for flags in runs]
    ours = float(np.max([error(exact.measure, x, exact.value) for x in results]))
    theirs = error(exact.measure, expected, exact.value)

    unit = " ULP" if exact.measure == "ulp" else ""
    figures = f"yoke's error is {ours:.3g}{unit}, and the file's {theirs:.3g}"
    if ours <= theirs:
        reason = figures
    elif exact.bound and ours <= exact.bound:
        reason = f"{figures}; the documented bound is {exact.bound:.3g}"
    else:
        raise Fault(figures)
    return f"{allowance(exact.measure, results, expected):13} {reason}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("yoke", type=Path, help="the yoke command")
    parser.add_argument("corpus", type=Path, help="the unpacked corpus")
    arguments = parser.parse_args()
    if np.finfo(np.longdouble).nmant < 63:
        parser.error("this machine's long double is too narrow")

    yoke, entries, faults = arguments.yoke.resolve(), [], 0
    for kinds, runs in GROUPS.items():
        for name in find_misses(yoke, arguments.corpus, runs[0]):
            try:
                entries.append((name, kinds, justify(yoke, arguments.corpus / name, runs)))
            except Fault as fault:
                print(f"{name} is a fault on {kinds}: {fault}")
                faults += 1
    width = max((len(name) for name, _, _ in entries), default=0)
    lines = [f"{name:{width}}  {kinds:11} {rest}\n" for name, kinds, rest in sorted(entries)]
    Path(__file__).with_name("exceptions.txt").write_text(HEADER + "\n" + "".join(lines))
    print(f"{len({name for name, _, _ in entries})} cases listed, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
