"""Benchmark programs in other types than f32. Importing this adds them to PROGRAMS."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from programs import Case, Data, Tolerance, normalize, program

GROUP = "types"
DOUBLE = Tolerance(0, 1e-12)
BF16 = Tolerance(0, 2**-6)  # four units in the last place of the largest result


def f64(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float64)


def bf16(x: np.ndarray) -> np.ndarray:
    return x.astype(jnp.bfloat16)


def int8(d: Data, *shape: int) -> np.ndarray:
    return d.rng.integers(-127, 128, shape, dtype=np.int8)


@program(GROUP, DOUBLE)
def f64_matmul(d: Data) -> Case:
    return jnp.matmul, [f64(d.normal(d.n(768), 768)), f64(d.weight(768, 768))]


@program(GROUP, DOUBLE)
def f64_gravity(d: Data) -> Case:
    def pull(position: Array, mass: Array) -> Array:
        gap = position[:, None, :] - position[:, :, None]
        return (gap * mass * ((gap**2).sum(0) + 0.01) ** -1.5).sum(-1)

    n = max(2, int(1024 * d.scale**0.5))
    return pull, [f64(d.normal(3, n)), f64(d.uniform(0.5, 2, n))]


@program(GROUP, BF16)
def bf16_mlp(d: Data) -> Case:
    def block(x: Array, gain: Array, up: Array, down: Array) -> Array:
        hidden = normalize(x.astype(jnp.float32), gain).astype(x.dtype) @ up
        return x + jax.nn.relu(hidden) @ down

    weights = [bf16(d.weight(768, 3072)), bf16(d.weight(3072, 768))]
    return block, [bf16(d.normal(d.n(128), 768)), d.uniform(0.5, 1.5, 768), *weights]


@program(GROUP, BF16)
def bf16_decode(d: Data) -> Case:
    def step(x: Array, gate: Array, up: Array, down: Array) -> Array:
        return x + (jax.nn.silu(gate @ x) * (up @ x)) @ down

    n = d.n(5632)
    weights = [bf16(d.normal(n, 2048, std=std)) for std in (2048**-0.5, 2048**-0.5, n**-0.5)]
    return step, [bf16(d.normal(2048)), *weights]


@program(GROUP)
def int8_decode(d: Data) -> Case:
    n = d.n(8192)
    return (
        lambda x, w, scale: x @ (w.astype(jnp.float32) * scale),
        [d.normal(1, 4096), int8(d, 4096, n), d.uniform(0.001, 0.01, n)],
    )


@program(GROUP)
def int8_prefill(d: Data) -> Case:
    return (
        lambda x, w, scale: (x @ w.T.astype(jnp.float32)) * scale,
        [d.normal(d.n(128), 2048), int8(d, 2048, 2048), d.uniform(0.001, 0.01, 2048)],
    )
