"""Checks and times one jitted call through the plugin and on XLA:CPU, side by side."""

import contextlib
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Call = Callable[[], Any]
Figures = dict[str, Any]


@dataclass(frozen=True)
class Method:
    """The engines take turns, and each turn gives the median of its calls."""

    rounds: int = 3
    turn_seconds: float = 0.12
    pause_seconds: float = 0.05  # before a turn, for the other engine's threads to stop spinning


@contextlib.contextmanager
def both_platforms() -> Iterator[None]:
    """Starts the plugin with an empty cache."""
    jax.config.update("jax_platforms", "cpu,yoke")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["YOKE_CACHE_DIR"] = cache
        yield


def precision_for(inputs: Sequence[Any]) -> Any:
    return jax.enable_x64(any(x.dtype in (np.float64, np.complex128) for x in inputs))


def compile_on(platform: str, function: Callable[..., Any], inputs: Sequence[Any]) -> Call:
    resident = jax.device_put(list(inputs), jax.devices(platform)[0])
    program = jax.jit(function).lower(*resident).compile()
    return lambda: program(*resident)


def distance(got: Any, want: Any) -> float:
    wide = np.complex128 if np.iscomplexobj(want) else np.float64
    got, want = (np.asarray(x).astype(wide) for x in (got, want))
    return float(np.where(np.isnan(got) & np.isnan(want), 0, np.abs(got - want)).max())


def tolerance(want: Any) -> float:
    """It is relative to the result's largest element."""
    return {16: 2e-2, 32: 5e-4, 64: 1e-10}[jnp.finfo(want.dtype).bits] * distance(
        0, np.nan_to_num(want)
    )


def agree(got: Any, want: Any) -> bool:
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if not jnp.issubdtype(want.dtype, jnp.inexact):
        return np.array_equal(got, want)
    return distance(got, want) <= tolerance(want)


def turn_ms(call: Call, method: Method) -> float:
    time.sleep(method.pause_seconds)
    times: list[float] = []
    end = time.perf_counter() + method.turn_seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        jax.block_until_ready(call())
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def race(xla: Call, yoke: Call, method: Method) -> Figures:
    """`speedup` is XLA's time over yoke's."""
    pairs = [(turn_ms(xla, method), turn_ms(yoke, method)) for _ in range(method.rounds)]
    return {
        "ms": statistics.median(ours for _, ours in pairs),
        "xla_ms": statistics.median(theirs for theirs, _ in pairs),
        "speedup": statistics.median(theirs / ours for theirs, ours in pairs),
    }


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:160]


def summary(figures: Sequence[Figures], tried: int) -> str:
    speedups = [row["speedup"] for row in figures] or [0.0]
    below = "; ".join(f"{sum(s < limit for s in speedups)} below {limit}x" for limit in (0.9, 0.5))
    return (
        f"{len(figures)} of {tried} right; median {statistics.median(speedups):.2f}x; "
        f"{below}; worst {min(speedups):.2f}x"
    )
