"""Trains a convolutional network with Flax and Optax to tell which way noisy stripes run.

    pip install flax optax
    JAX_PLATFORMS=yoke python examples/train_convnet.py

Nothing here is particular to yoke.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import numpy as np
import optax

CLASSES, SIDE, BATCH, STEPS = 8, 16, 32, 200
OPTIMIZER = optax.adam(2e-3)


def make_batch(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    labels = random.integers(0, CLASSES, BATCH, dtype=np.int32)
    angle = (labels * np.pi / CLASSES)[:, None, None]
    y, x = np.mgrid[:SIDE, :SIDE]
    phase = random.uniform(0, 2 * np.pi, (BATCH, 1, 1))
    stripes = np.sin(x * np.cos(angle) + y * np.sin(angle) + phase)
    images = stripes + random.normal(0, 2, stripes.shape)
    return images[..., None].astype(np.float32), labels


class Network(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = nn.max_pool(nn.gelu(nn.Conv(8, (3, 3))(x)), (2, 2), strides=(2, 2))
        x = nn.avg_pool(nn.gelu(nn.Conv(16, (3, 3))(x)), (2, 2), strides=(2, 2))
        x = nn.gelu(nn.Dense(64)(x.reshape(len(x), -1)))
        x = nn.Dropout(0.1, deterministic=False)(x)
        return nn.Dense(CLASSES)(x)


@partial(jax.jit, donate_argnums=(0, 1))
def update(
    weights: Any, state: Any, key: jax.Array, images: jax.Array, labels: jax.Array
) -> tuple[Any, Any, jax.Array]:
    def loss_of(weights: Any) -> jax.Array:
        logits = Network().apply(weights, images, rngs={"dropout": key})
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    loss, gradients = jax.value_and_grad(loss_of)(weights)
    changes, state = OPTIMIZER.update(gradients, state)
    return optax.apply_updates(weights, changes), state, loss


@jax.jit
def make_weights() -> Any:
    return Network().init(jax.random.key(1), np.zeros((1, SIDE, SIDE, 1), np.float32))


def train(weights: Any) -> Iterator[float]:
    """Yields each step's loss."""
    random, key = np.random.default_rng(0), jax.random.key(0)
    state = jax.jit(OPTIMIZER.init)(weights)
    for i in range(STEPS):
        weights, state, loss = update(
            weights, state, jax.random.fold_in(key, i), *make_batch(random)
        )
        yield float(loss)


if __name__ == "__main__":
    for i, loss in enumerate(train(make_weights()), 1):
        if i == 1 or i % 20 == 0:
            print(f"step {i:3}: loss {loss:.5f}")
