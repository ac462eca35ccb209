"""Makes retrieval.mlir and retrieval.npz, and prints JAX's own results. Needs `pip install jax`."""

from pathlib import Path

import jax
import numpy as np


def recommend(table: jax.Array, history: jax.Array, items: jax.Array) -> list[jax.Array]:
    users = table[history].sum(axis=1)  # embedding lookup
    return list(jax.lax.top_k(users @ items.T, 3))  # scoring, and the best three for each user


random = np.random.default_rng(0)
table, items = random.integers(-8, 9, (2, 100, 16)).astype(np.float32) / 4
history = random.integers(0, len(table), (4, 10), dtype=np.int32)

here = Path(__file__)
here.with_suffix(".mlir").write_text(jax.jit(recommend).lower(table, history, items).as_text())
np.savez_compressed(here.with_suffix(".npz"), table, history, items)
print(*jax.jit(recommend)(table, history, items), sep="\n")
