"""The elementwise and reduce programs as a user of tinygrad writes them, on its OpenCL backend."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from engines import median_ms
from programs import Case
from tinygrad import Device, Tensor, TinyJit

DEVICE = "CL"


def black_scholes(spot: Any, strike: Any, years: Any) -> Any:
    def cdf(x: Any) -> Any:
        return 0.5 + 0.5 * (x / math.sqrt(2)).erf()

    spread = 0.3 * years.sqrt()
    d1 = ((spot / strike).log() + 0.065 * years) / spread
    return spot * cdf(d1) - strike * (-0.02 * years).exp() * cdf(d1 - spread)


def adam_update(p: Any, g: Any, m: Any, v: Any) -> Any:
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return p - 1e-3 * m / (v.sqrt() + 1e-8), m, v


# random_normal is left out: tinygrad has a generator of its own, so its result cannot be checked.
IN_TINYGRAD: dict[str, Callable[..., Any]] = {
    "bias_gelu": lambda x, b: (x + b).gelu(),
    "black_scholes": black_scholes,
    "adam_update": adam_update,
    "broadcast_rank5": lambda a, b, c: (a > b).where(a * c, b + c),
    "softmax": lambda x: x.softmax(),
    "layer_norm": lambda x, gain: x.layernorm() * gain,
    "column_variance": lambda x: x.var(0, correction=0),
    "argmax_rows": lambda x: x.argmax(-1),
    "cumsum": lambda x: x.cumsum(),
    "transpose_add": lambda a, b: a.T + b,
}


class Tinygrad:
    def __init__(self, name: str, case: Case) -> None:
        def realize(*inputs: Any) -> list[Any]:
            results = IN_TINYGRAD[name](*inputs)
            results = list(results) if isinstance(results, tuple) else [results]
            Tensor.realize(*results)
            return results

        self.inputs = [Tensor(x, device=DEVICE).realize() for x in case[1]]
        self.program = TinyJit(realize)
        self.call()  # its JIT captures the second call
        self.call()

    def call(self) -> Any:
        results = self.program(*self.inputs)
        Device[DEVICE].synchronize()
        return results

    def results(self) -> list[np.ndarray]:
        return [x.numpy() for x in self.call()]

    def run_ms(self) -> float:
        return median_ms(self.call)
