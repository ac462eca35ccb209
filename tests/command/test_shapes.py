"""Symbolic shapes as JAX exports them, dimension variables, and the variants of unranked ops."""

import json
import unittest
from pathlib import Path

import numpy as np
from harness import CommandTest

EXPORTS = Path(__file__).resolve().parent / "exports"

IOTA = """
func.func @main(%n: tensor<i64>) -> tensor<?xi32> {
  %shape = stablehlo.reshape %n : (tensor<i64>) -> tensor<1xi64>
  %r = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
"""

IOTA_OF_DATA = """
func.func @main(%shape: tensor<1xi64>) -> tensor<?xi32> {
  %r = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
"""

ADD = """func.func @main(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
  %r = chlo.broadcast_add %x, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}
"""


class ShapesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment |= {"YOKE_DEVICE": "cpu", "YOKE_CACHE": "off"}
        self.random = np.random.default_rng(1)

    def rows(self, length):
        return self.random.permutation(2 * length).reshape(2, length).astype(np.float32)

    def check(self, program, inputs, wanted):
        np.savez(self.folder / "inputs.npz", *inputs)
        for device in ["cpu", "reference"]:
            self.yoke("run", program, "inputs.npz", "--output=got.npz", f"--device={device}")
            with np.load(self.folder / "got.npz") as got:
                self.assertEqual(len(got), len(wanted))
                for i, array in enumerate(wanted):
                    self.assertEqual(got[f"arr_{i}"].tolist(), array.tolist())

    def plan(self, *words):
        return json.loads(self.yoke("plan", "--json", *words))

    def test_top_k_with_a_symbolic_k(self):
        for name in ["top_k.mlir", "approx_top_k.mlir"]:
            for length, k in [(1, 1), (40, 7)]:
                x = self.rows(length)
                order = np.argsort(-x)[:, :k]
                wanted = [np.take_along_axis(x, order, 1), order]
                self.check(EXPORTS / name, [x, np.zeros(k, np.float32)], wanted)

    def test_cumsum_over_a_symbolic_axis_is_a_scan(self):
        for length in [1, 300]:
            x = self.rows(length)
            self.check(EXPORTS / "cumsum.mlir", [x], [np.cumsum(x, 1)])
        clusters = self.plan(EXPORTS / "cumsum.mlir", "2x300xf32=1")["clusters"]
        self.assertEqual([cluster["ops"] for cluster in clusters], [["yoke.cumulative"]])

    def test_pooling_over_a_symbolic_axis(self):
        for length in [1, 8, 9]:
            x = self.rows(length)
            padded = np.pad(x, [(0, 0), (length % 2, 1)], constant_values=-np.inf)
            windows = np.lib.stride_tricks.sliding_window_view(padded, 3, 1)[:, ::2]
            self.check(EXPORTS / "pool.mlir", [x], [windows.max(2)])

    def test_exports_read_back_and_agree_with_the_oracle(self):
        for path in EXPORTS.iterdir():
            self.write(f"rewritten/{path.name}", self.yoke("opt", path))
        self.assertIn("5 passed, 0 failed", self.yoke("check", "--sizes=1,4", "rewritten"))

    def test_a_failed_assertion_gives_its_message(self):
        for device in ["cpu", "reference"]:
            words = ["run", EXPORTS / "top_k.mlir", "2x3xf32=1", "5xf32=1", f"--device={device}"]
            self.refused(words, "constraint n>=k.* but found -2.*'n' = 3.*'k' = 5")

    def test_check_tries_each_size(self):
        output = self.yoke("check", "--sizes=2,0", EXPORTS / "cumsum.mlir", status=1)
        self.assertRegex(output, "at size 0.*Expected value >= 1")
        self.refused(["check", "--sizes=1,,2", EXPORTS], "such as 1,4,7", status=2)

    def test_a_scalar_input_may_decide_shapes(self):
        program = self.write("iota.mlir", IOTA)
        for n in [0, 5]:
            self.check(program, [np.int64(n)], [np.arange(n)])
        self.assertIn("tensor<500xi32>", self.yoke("plan", program, "i64=500"))
        self.assertIn("run_ms", self.yoke("bench", "--json", program, "i64=5"))
        self.refused(["plan", program], "input 0 decides shapes")
        self.refused(["run", program, "i64=-1"], "negative")

    def test_tensor_data_may_not(self):
        program = self.write("iota.mlir", IOTA_OF_DATA)
        self.refused(["run", program, "1xi64=5"], "depends on tensor data")

    def test_the_plan_names_the_variant(self):
        program = self.write("add.mlir", ADD)
        inputs = ["2x3x4xf32=1", "3x1xf32=2"]
        self.assertEqual(self.plan(program, *inputs)["variants"], [{"name": "rank 3", "line": 2}])
        self.assertRegex(self.yoke("plan", program, *inputs, "--max-rank=2"), "variant +strided")
        self.refused(["plan", program, "--max-rank=0"], "from 1 to 32", status=2)

    def test_opt_prints_clusters_that_run(self):
        text = self.yoke("opt", "--max-rank=2", self.write("add.mlir", ADD))
        self.assertIn('variants = "flat, single 0, single 1, rank 1 to 2, strided"', text)
        program = self.write("clustered.mlir", text)
        self.assertEqual(self.yoke("opt", program), text)
        x, y = self.rows(12).reshape(2, 3, 4), self.rows(3)[0].reshape(3, 1)
        self.check(program, [x, y], [x + y])


if __name__ == "__main__":
    unittest.main()
