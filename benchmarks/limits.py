"""The least time in which this machine could run a program, by its measured limits."""

import json
import math
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from engines import output_of
from programs import Case


class Work(NamedTuple):
    flops: (
        float  # of dots and convolutions; one in f64 counts twice, since half as many fit a vector
    )
    bytes: float  # of each input and result, once


class Limits:
    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(__file__).with_suffix(".c"), f"{folder}/limits"
            flags = ["-O2", "-march=native", "-ffp-contract=fast", "-D_GNU_SOURCE", "-pthread"]
            output_of([os.environ.get("CC", "cc"), *flags, str(source), "-o", program])
            measured = json.loads(output_of([program, str(len(os.sched_getaffinity(0)))]))
        self.flops = measured["f32_flops"]
        self.read_rates = {int(size): rate for size, rate in measured["read_rates"].items()}

    def least_ms(self, work: Work) -> tuple[float, str]:
        """The time, and the limit that decides it."""
        rate = np.interp(work.bytes, list(self.read_rates), list(self.read_rates.values()))
        return max((1e3 * work.flops / self.flops, "FMA"), (1e3 * work.bytes / rate, "memory"))

    def __str__(self) -> str:
        rates = [self.read_rates[size << 20] / 1e9 for size in (1, 16, 512)]
        reading = "{:.0f}, {:.0f} and {:.0f} GB/s reading 1, 16 and 512 MiB".format(*rates)
        return f"{self.flops / 1e9:.0f} GFLOP/s in f32; {reading}"


def bytes_of(array: Any) -> int:
    return math.prod(array.shape) * array.dtype.itemsize


def terms_of(equation: Any) -> int:
    """Of each element of a contraction's result; 0 for any other op."""
    numbers = equation.params.get("dimension_numbers")
    if equation.primitive.name == "dot_general":
        return math.prod(equation.invars[0].aval.shape[d] for d in numbers[0][0])
    if equation.primitive.name == "conv_general_dilated":
        return math.prod(equation.invars[1].aval.shape[d] for d in numbers.rhs_spec[1:])
    return 0


def flops_of(jaxpr: Any) -> float:
    total = 0.0
    for equation in jaxpr.eqns:
        if terms := terms_of(equation):
            result = equation.outvars[0].aval
            total += 2 * terms * result.size * max(result.dtype.itemsize // 4, 1)
        if inner := equation.params.get("jaxpr"):
            total += equation.params.get("length", 1) * flops_of(getattr(inner, "jaxpr", inner))
    return total


def bytes_read(jaxpr: Any, variable: Any) -> int:
    """A table that is only gathered from need not be read whole."""
    users = [e for e in jaxpr.eqns if any(v is variable for v in e.invars)]
    if all(e.primitive.name == "gather" and e.invars[0] is variable for e in users):
        return min(bytes_of(variable.aval), sum(bytes_of(e.outvars[0].aval) for e in users))
    return bytes_of(variable.aval)


def work_of(case: Case) -> Work:
    jaxpr = jax.make_jaxpr(case[0])(*case[1]).jaxpr
    read = sum(bytes_read(jaxpr, variable) for variable in jaxpr.invars)
    return Work(flops_of(jaxpr), read + sum(bytes_of(v.aval) for v in jaxpr.outvars))
