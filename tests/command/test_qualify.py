"""What `yoke qualify` does with a device or a benchmark at fault. tests/install has it succeed."""

import unittest

from harness import CommandTest

COMMENTS = "// tolerance: {} 0\n// input: uniform -3 3\n"
TANH = """func.func @main(%x: tensor<999xf32>) -> tensor<999xf32> {
  %y = stablehlo.tanh %x : tensor<999xf32>
  return %y : tensor<999xf32>
}"""


class Qualify(CommandTest):
    def test_faults(self):
        self.write("conformance/broken.mlir", "func.func @main(")
        # The oracle and the CPU round tanh differently.
        self.write("benchmarks/strict.mlir", COMMENTS.format(0) + TANH)
        self.write("benchmarks/lenient.mlir", COMMENTS.format(1e-5) + TANH)
        self.write("benchmarks/no_tolerance.mlir", TANH)
        self.write("benchmarks/no_input.mlir", "// tolerance: 0 0\n" + TANH)
        self.environment = {}  # with no home, calibration fails too
        report, shown = self.on_terminal("qualify", ".", "--device=reference", status=1)
        self.assertRegex(shown, "checked 1 of 1.*measuring.*benchmark 4 of 4")
        self.assertIn("FAILED: there is no folder to keep profiles in", report)
        self.assertIn("0 passed, 1 failed", report)
        self.assertRegex(report, r"\| strict \|.*\| NO \|")
        self.assertRegex(report, r"\| lenient \|.*\| yes \|")
        self.assertRegex(report, r"\| no_tolerance \|.*FAILED: it has no comment")
        self.assertRegex(report, r"\| no_input \|.*FAILED: input 0: no comment")
        self.assertIn("The device did not qualify.", report)

    def test_nothing_to_do(self):
        self.refused(["qualify", "."], "does not hold the folders")
        self.write("conformance/none", "")
        self.write("benchmarks/none", "")
        self.refused(["qualify", ".", "--device=opencl:99"], "opencl:99")


if __name__ == "__main__":
    unittest.main()
