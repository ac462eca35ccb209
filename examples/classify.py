"""Exports a Flax network and its weights for classify.c, and prints what that should print.

pip install flax flatbuffers safetensors
python3 classify.py && cc classify.c -lyoke -o classify && ./classify
"""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from flax.traverse_util import flatten_dict
from safetensors.numpy import save_file

SIDE, WIDTH, DEPTH, CLASSES = 32, 64, 16, 10


class Block(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = x + nn.MultiHeadDotProductAttention(num_heads=4)(nn.LayerNorm()(x))
        return x + nn.Dense(WIDTH)(nn.gelu(nn.Dense(4 * WIDTH)(nn.LayerNorm()(x))))


class VisionTransformer(nn.Module):
    @nn.compact
    def __call__(self, images: jax.Array) -> jax.Array:
        x = nn.Conv(WIDTH, (8, 8), strides=8)(images).reshape(images.shape[0], -1, WIDTH)
        x = x + self.param("positions", nn.initializers.normal(), x.shape[1:])
        for _ in range(DEPTH):
            x = Block()(x)
        return nn.softmax(nn.Dense(CLASSES)(nn.LayerNorm()(x.mean(axis=1))))


def classify(params: Any, images: jax.Array) -> Any:
    return VisionTransformer().apply({"params": params}, images)


def main() -> None:
    image = (jnp.arange(SIDE * SIDE * 3) % 255 / 255).reshape(1, SIDE, SIDE, 3)
    params = VisionTransformer().init(jax.random.key(0), image)["params"]  # or train them

    images = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"batch, {SIDE}, {SIDE}, 3"), "float32")
    exported = jax.export.export(jax.jit(classify), platforms=["cpu"])(params, images)
    Path("classify.jax").write_bytes(exported.serialize())
    save_file(flatten_dict(jax.tree.map(np.asarray, params), sep="."), "classify.safetensors")
    np.save("batch.npy", image)

    for label, probability in enumerate(classify(params, image)[0]):
        print(f"class {label}: {probability:.6f}")


if __name__ == "__main__":
    main()
