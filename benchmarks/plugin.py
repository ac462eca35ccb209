#!/usr/bin/env python3
"""Times what JAX's users wait for besides kernels, on yoke's plugin and on XLA:CPU.

    PYTHONPATH=build/python python benchmarks/plugin.py [call] [eager] [gpt2]

Caches start empty, and the two platforms take turns. Exits 1 if their results differ. gpt2 needs
what examples/gpt2.py needs.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

PLATFORMS = ("cpu", "yoke")
Figures = dict[str, float]  # by platform

# 200 ops that need 200 different programs.
UNARY = """abs negative sign square sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin
    arccos arctan sinh cosh tanh arcsinh arctanh floor ceil rint trunc reciprocal isnan isinf
    isfinite signbit deg2rad rad2deg sinc i0 nan_to_num logical_not sum prod mean std var min max
    ptp argmin argmax any all count_nonzero cumsum cumprod sort argsort median nansum nanmean nanmax
    transpose ravel flip fliplr rot90 tril triu diagonal trace diff zeros_like""".split()
BINARY = """add subtract multiply divide floor_divide remainder fmod power maximum minimum fmax fmin
    arctan2 hypot logaddexp copysign nextafter heaviside equal not_equal less greater_equal isclose
    logical_and logical_xor matmul vdot outer kron append""".split()
INTEGER_UNARY = """abs negative sign square invert bitwise_count sum prod mean min max argmin argmax
    any all cumsum cumprod sort argsort transpose ravel flip tril triu diagonal trace diff sqrt exp
    ones_like""".split()
INTEGER_BINARY = """add subtract multiply divide floor_divide remainder maximum minimum bitwise_and
    bitwise_or bitwise_xor left_shift right_shift gcd lcm equal less greater matmul outer""".split()
VECTOR_UNARY = """abs negative square sqrt exp log log1p sin cos tanh floor isnan sum prod mean
    std var min max argmin argmax cumsum sort argsort flip diag diff gradient median""".split()
VECTOR_BINARY = """add subtract multiply divide power maximum minimum arctan2 hypot logaddexp equal
    less greater dot outer convolve correlate append polyadd searchsorted""".split()


def eager_ops() -> list[tuple[Callable[..., Any], list[np.ndarray]]]:
    random = np.random.default_rng(0)
    kinds = [
        (UNARY, BINARY, random.uniform(0.1, 0.9, (2, 32, 32)).astype(np.float32)),
        (INTEGER_UNARY, INTEGER_BINARY, random.integers(1, 20, (2, 16, 16), np.int32)),
        (VECTOR_UNARY, VECTOR_BINARY, np.sort(random.uniform(0.5, 1.5, (2, 100)).astype("f4"))),
    ]
    return [
        (getattr(jnp, name), list(arrays[:arity]))
        for unary, binary, arrays in kinds
        for arity, names in ((1, unary), (2, binary))
        for name in names
    ]


def seconds(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = jax.block_until_ready(action(*arguments))
    return time.perf_counter() - start, result


def time_call() -> tuple[str, Figures]:
    increment = jax.jit(lambda x: x + 1)

    def call_often(x: jax.Array) -> jax.Array:
        for _ in range(2000):
            x = increment(x).block_until_ready()
        return x

    rounds: dict[str, list[float]] = {platform: [] for platform in PLATFORMS}
    for _ in range(15):
        for platform in PLATFORMS:
            taken, x = seconds(
                call_often, jax.device_put(np.zeros(8, "f4"), jax.devices(platform)[0])
            )
            np.testing.assert_array_equal(x, 2000)
            rounds[platform].append(taken / 2000 * 1e6)
    return "a tiny jitted call, us", {p: statistics.median(times) for p, times in rounds.items()}


def time_eager() -> tuple[str, Figures]:
    ops = eager_ops()
    total = dict.fromkeys(PLATFORMS, 0.0)
    for op, arrays in ops:
        results = {}
        for platform in PLATFORMS:
            jax.clear_caches()  # or the second platform would be spared the tracing
            inputs = jax.device_put(arrays, jax.devices(platform)[0])
            taken, results[platform] = seconds(op, *inputs)
            total[platform] += taken * 1e3
        np.testing.assert_allclose(results["yoke"], results["cpu"], 1e-4, 1e-6, err_msg=str(op))
    return f"first calls of {len(ops)} eager ops, ms", total


def time_gpt2() -> tuple[str, Figures]:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
    from gpt2 import Model

    models, tokens = {}, {}
    rates: dict[str, list[float]] = {platform: [] for platform in PLATFORMS}
    for _ in range(4):  # the first round compiles, and doesn't count
        for platform in PLATFORMS:
            with jax.default_device(jax.devices(platform)[0]):
                if platform not in models:
                    models[platform] = Model()
                greedy = models[platform].generate("The best way to learn is", 64, top_k=1)
                taken, tokens[platform] = seconds(list, greedy)
            rates[platform].append(64 / taken)
        np.testing.assert_array_equal(tokens["yoke"], tokens["cpu"])
    return "GPT-2, tokens a second", {p: statistics.median(r[1:]) for p, r in rates.items()}


def main() -> None:
    benchmarks = {"call": time_call, "eager": time_eager, "gpt2": time_gpt2}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="*", help=f"of {', '.join(benchmarks)} (default: all)")
    names = parser.parse_args().only or list(benchmarks)
    if unknown := set(names) - set(benchmarks):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    jax.config.update("jax_platforms", ",".join(PLATFORMS))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["YOKE_CACHE_DIR"] = os.environ["POCL_CACHE_DIR"] = scratch
        print(f"{'jax ' + jax.__version__:36} {'yoke':>9} {'XLA':>9}  ratio")
        for name in names:
            title, figures = benchmarks[name]()
            ours, xla = figures["yoke"], figures["cpu"]
            print(f"{title:36} {ours:9.2f} {xla:9.2f}  {ours / xla:5.2f}", flush=True)


if __name__ == "__main__":
    main()
