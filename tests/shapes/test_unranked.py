"""Programs of unknown shapes against NumPy, through libyoke. See --help for the options."""

import argparse
import sys
import unittest

import libyoke
import numpy as np

FUSION = """
func.func @main(%x: tensor<*xf32>, %y: tensor<*xf32>, %z: tensor<*xf32>) -> tensor<*xf32> {
  %0 = chlo.broadcast_multiply %x, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %1 = chlo.broadcast_subtract %0, %z : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %2 = stablehlo.abs %1 : tensor<*xf32>
  return %2 : tensor<*xf32>
}
"""

GATHER = """
func.func @main(%x: tensor<*xf32>, %i: tensor<*xi32>) -> tensor<*xf32> {
  %0 = "tf.Gather"(%x, %i) : (tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
"""

SCATTER = """
func.func @main(%x: tensor<*xf32>, %i: tensor<*xi32>, %u: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.TensorScatterAdd"(%x, %i, %u)
      : (tensor<*xf32>, tensor<*xi32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
"""

IOTA = """
func.func @main(%n: tensor<i32>) -> tensor<?xf32> {
  %shape = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
"""


class Program(libyoke.Program):
    """A program with one result, on the chosen device."""

    def __init__(self, source, **options):
        super().__init__(settings.library, source, device=settings.device, **options)

    def __call__(self, *arrays):
        (result,) = super().__call__(*arrays)
        return result


class UnrankedTest(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(5)

    def array(self, shape):
        """Whole numbers, on which the arithmetic here is exact."""
        return np.array(self.random.integers(-999, 1000, shape), np.float32)

    def assert_same(self, got, wanted, shapes):
        self.assertEqual(got.shape, wanted.shape, shapes)
        np.testing.assert_array_equal(got, wanted, str(shapes))

    def check_fusion(self, program, *shapes):
        x, y, z = map(self.array, shapes)
        self.assert_same(program(x, y, z), np.abs(x * y - z), shapes)

    def broadcastable_shapes(self, rank):
        whole = self.random.choice(5, rank, p=[0.01, 0.09, 0.45, 0.3, 0.15])
        shapes = []
        for own in self.random.permutation([rank, rank, self.random.integers(rank + 1)]):
            kept = self.random.random(own) < self.random.choice([0, 0.5, 0.5, 0.8, 1])
            shapes.append(tuple(np.where(kept, whole[rank - own :], 1).tolist()))
        return shapes

    def test_random_shapes_broadcast_as_in_numpy(self):
        with Program(FUSION) as program:
            for i in range(settings.count):
                self.check_fusion(program, *self.broadcastable_shapes(i % 9))

    def test_incompatible_shapes_are_both_shown(self):
        with Program(FUSION) as program, self.assertRaisesRegex(RuntimeError, r"<4xf32>.*\[2, 3\]"):
            program(self.array((2, 3)), self.array(4), self.array(()))

    def check_compiled_ahead(self, example, others, **options):
        with Program(FUSION, **options) as program:
            program.compile(*example)
            self.assertEqual(program.kernels_compiled(), 1)
            for shapes in others:
                self.check_fusion(program, *shapes)
                self.assertEqual(program.kernels_compiled(), 1, shapes)

    def test_one_kernel_serves_equal_shapes(self):
        others = [(2,), (3, 5), (7, 1, 9), (2, 3, 2, 3, 2, 3, 2), (100, 1000)]
        self.check_compiled_ahead([(6,)] * 3, [[shape] * 3 for shape in others])

    def test_one_kernel_serves_a_minimum_form(self):
        others = [
            [(9, 5), (5,), (9, 1)],
            [(4, 4), (4,), (4, 1)],
            [(2, 3, 7), (7,), (2, 3, 1)],
            [(2, 1, 3, 4, 5), (1, 4, 5), (2, 1, 3, 1, 1)],
        ]
        self.check_compiled_ahead([(2, 3), (3,), (2, 1)], others)

    def test_one_strided_kernel_serves_the_higher_ranks(self):
        others = [
            [(5, 1, 7, 1), (3, 1, 2), (5, 3, 1, 1)],
            [(2, 1, 3, 1, 4, 1, 2), (3, 1, 2, 1, 2, 1), (2, 1, 1, 2, 4, 1, 1)],
        ]
        self.check_compiled_ahead([(6, 1, 7), (5, 1), (6, 5, 1)], others, max_rank="2")

    def test_one_gather_serves_a_rank(self):
        with Program(GATHER) as program:
            for rows, width, count in [(5, 3, 4), (90, 17, 33), (2, 2, 2), (7, 7, 300)]:
                x = self.array((rows, width))
                indices = self.random.integers(rows, size=count, dtype=np.int32)
                self.assert_same(program(x, indices), x[indices], x.shape)
                self.assertEqual(program.kernels_compiled(), 1, x.shape)
            x, indices = self.array((4, 3, 2)), np.array([[3, 0], [1, 1]], np.int32)
            self.assert_same(program(x, indices), x[indices], x.shape)

    def test_one_scatter_serves_a_rank(self):
        counts = set()
        with Program(SCATTER) as program:
            for rows, width, count in [(5, 3, 4), (90, 17, 33), (2, 2, 2), (7, 7, 300)]:
                x, updates = self.array((rows, width)), self.array((count, width))
                indices = self.random.integers(rows, size=(count, 1), dtype=np.int32)
                wanted = x.copy()
                np.add.at(wanted, indices[:, 0], updates)
                self.assert_same(program(x, indices, updates), wanted, x.shape)
                counts.add(program.kernels_compiled())
        self.assertEqual(len(counts), 1, counts)

    def test_a_dimension_variable_selects_the_plan(self):
        with Program(IOTA) as program:
            for n in [500, 3, 500, 77]:
                self.assert_same(program(np.array(n, np.int32)), np.arange(n), n)
            self.assertEqual(program.kernels_compiled(), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libyoke.so")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--count", type=int, default=500, help="of random shape combinations")
    settings, rest = parser.parse_known_args()
    unittest.main(argv=[sys.argv[0], *rest])
