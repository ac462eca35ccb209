"""Trains examples/train_convnet.py on yoke and on XLA:CPU."""

import os
import sys
import unittest
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "yoke,cpu"
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))

import jax  # noqa: E402
import numpy as np  # noqa: E402
from train_convnet import make_weights, train  # noqa: E402


class Training(unittest.TestCase):
    def test_losses_match(self):
        weights = jax.tree.map(np.array, make_weights())
        ours = list(train(weights))
        with jax.default_device(jax.devices("cpu")[0]):
            theirs = list(train(weights))
        self.assertEqual(len(ours), 200)
        self.assertLess(np.mean(ours[-20:]), ours[0] / 2)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


if __name__ == "__main__":
    unittest.main()
