#!/usr/bin/env python3
"""Times loops with branches, updates in place and ODE solvers, as everyday.py times its calls.

PYTHONPATH=build/python python benchmarks/loops.py [CALL or GROUP...]
"""

import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from everyday import Table, main, normal, spd
from jax import lax

Array = Any


def loop(trips: int, body: Callable[[Array, Any], Any]) -> Callable[[Any], Any]:
    return lambda state: lax.fori_loop(0, trips, body, state)


def rotate_if(i: Array, arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    return lax.cond(arrays[0][0] * i % 2 > 1, lambda: arrays[1:] + arrays[:1], lambda: arrays)


def grow_and_halve(_: Array, x: Array) -> Array:
    return lax.while_loop(lambda y: y.sum() < 20, lambda y: y + 0.7, x) * 0.5


def sum_by_index(x: Array) -> Array:
    return lax.scan(lambda total, i: (total + x[i] ** 2, None), 0.0, jnp.arange(2000))[0]


def runge_kutta(slope: Callable[[Array], Array], steps: int) -> Callable[[Array], Array]:
    def step(_: Array, x: Array) -> Array:
        a = slope(x)
        b = slope(x + 0.005 * a)
        c = slope(x + 0.005 * b)
        return x + 0.01 / 6 * (a + 2 * b + 2 * c + slope(x + 0.01 * c))

    return loop(steps, step)


def lorenz(x: Array) -> Array:
    """With too little heat for chaos, so that the engines' results stay close."""
    return jnp.stack([10 * (x[1] - x[0]), x[0] * (0.9 - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]])


def orbit(x: Array) -> Array:
    position, velocity = x[:3], x[3:]
    return jnp.concatenate([velocity, -position / (position @ position + 1) ** 1.5])


def pendulum(x: Array) -> Array:
    return jnp.stack([x[1], -jnp.sin(x[0]) - 0.1 * x[1]])


TABLE, ONE = normal(10000, 64), lambda: np.ones((), np.float32)
CALLS: Table = {
    "copy": {
        "copy_cond": (
            loop(300, lambda i, x: lax.cond(i % 2 == 0, lambda: x.at[i].set(1.0), lambda: x)),
            TABLE,
        ),
        "copy_where": (loop(300, lambda i, x: jnp.where(i % 2 == 0, x.at[i].set(1.0), x)), TABLE),
        "copy_none": (loop(300, lambda i, x: x.at[i].set(jnp.where(i % 2 == 0, 1.0, x[i]))), TABLE),
        "copy_gradient": (jax.grad(sum_by_index), normal(100000)),
    },
    "loop": {
        "loop_cond": (lambda *arrays: loop(20000, rotate_if)(arrays), *[normal(8)] * 12),
        "loop_cond_scalar": (
            loop(100000, lambda _, x: lax.cond(x > 0, lambda: x - 1.3, lambda: x * 0.5 + 1)),
            ONE,
        ),
        "loop_where_scalar": (
            loop(100000, lambda _, x: jnp.where(x > 0, x - 1.3, x * 0.5 + 1)),
            ONE,
        ),
        "loop_nested": (loop(5000, grow_and_halve), normal(8)),
        "loop_solve_3x3": (
            loop(5000, lambda _, a: 0.5 * (a + jnp.linalg.solve(a, jnp.eye(3)))),
            spd(3, dtype=np.float64),
        ),
    },
    "ode": {
        "ode_lorenz": (runge_kutta(lorenz, 2000), normal(3)),
        "ode_lorenz_batch": (jax.vmap(runge_kutta(lorenz, 2000)), normal(64, 3)),
        "ode_orbit": (runge_kutta(orbit, 2000), normal(6)),
        "ode_pendulum": (runge_kutta(pendulum, 2000), normal(2)),
        "ode_pendulum_gradient": (jax.grad(lambda x: runge_kutta(pendulum, 2000)(x)[0]), normal(2)),
    },
}

if __name__ == "__main__":
    sys.exit(main(CALLS))
