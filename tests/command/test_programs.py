"""Programs as users save them, and files that are mistaken for programs."""

import re
import unittest

import numpy as np
from harness import CommandTest

CLEAN = """\
module {
  func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    %w = stablehlo.constant dense<[1.5, -2.0]> : tensor<2xf32>
    %y = stablehlo.multiply %x, %w : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
"""
WEIGHTS = "dense<[1.5, -2.0]>"
RESOURCES = """
{-#
  external_resources: {mlir_reproducer: {pipeline: "a(b, c)", verify_each: true}},
  dialect_resources: {
    other: {torch_tensor_2_torch.float32: "0x040000000000000000000000"},
    builtin: {
      unused: "0x0400000001",
      torch_tensor_2_torch.float32: "0x040000000000C03F000000C0",
      "größe 2": "0x100000000000C03F000000C0"
    }
  }
#-}
"""
LOCATED = (
    '#loc1 = loc("model.py":3:4 to :9)\n'
    + re.sub(r"(?m)(: tensor<2xf32>|})$", r"\1 loc(#loc2)", CLEAN)
    + '#loc2 = loc(callsite("f(x)"(#loc1) at fused["{-#", unknown]))\n'
)
COMMENTED = '// "größe" {-#\n' + CLEAN.replace("\n", " // } %z\n")


def from_resource(name):
    return CLEAN.replace(WEIGHTS, f"dense_resource<{name}>")


class Programs(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment["YOKE_DEVICE"] = "reference"

    def test_every_way_to_save_it_gives_one_result(self):
        variants = {
            "clean": CLEAN,
            "byte-order mark": "\ufeff" + CLEAN,
            "tabs": CLEAN.replace(" ", "\t"),
            "comments": COMMENTED,
            "no final newline": COMMENTED.rstrip(),
            "non-ASCII names": CLEAN.replace("main", '"größe"').replace(">)", '> loc("入力"))'),
            "escaped names": CLEAN.replace("module", 'module @"gr\\C3\\B6\\C3\\9Fe"'),
            "locations": LOCATED,
            "no module": "".join(CLEAN.splitlines(keepends=True)[1:-1]),
            "another entry": CLEAN.replace("main", "forward"),
            "resource": from_resource("torch_tensor_2_torch.float32") + RESOURCES,
            "resources first": RESOURCES + from_resource('"größe 2"'),
        }
        for name, text in variants.items():
            for end in "\n", "\r\n", "\r":
                with self.subTest(name, end=end):
                    content = text.replace("\n", end).encode()
                    source = "-" if end == "\r\n" else self.write("größe 1.mlir", content)
                    output = self.yoke("run", source, "2xf32=2,3", stdin=content)
                    self.assertEqual(output, "result 0: 2xf32\n[ 3 -6]\n")

    def rejects(self, content, message):
        self.refused(["run", self.write("p", content), "2xf32=2,3"], message)

    def test_constants_without_their_elements(self):
        for text in [
            from_resource("__elided__"),
            from_resource("__elided__") + RESOURCES,
            from_resource("left_out") + "{-# #-}",
            CLEAN.replace(WEIGHTS, 'opaque<"elided_large_const", "0xDEADBEEF">'),
        ]:
            self.rejects(text, r"^p:3:\d+: .*elided.*without a limit")
        self.rejects(from_resource("unused") + RESOURCES, "1 bytes for a tensor<2xf32>")
        self.rejects(from_resource("unused") + RESOURCES.replace("0400000001", "04"), "hexadecimal")

    def test_other_formats_are_named(self):
        for encoding in "utf-16-le", "utf-16-be":
            for mark in "\ufeff", "":
                self.rejects((mark + CLEAN).encode(encoding), "p: .*UTF-16: save it as UTF-8")
        hlo = "HloModule jit_f\n\nENTRY main.2 {\n  ROOT x.1 = f32[2]{0} parameter(0)\n}\n"
        for text in hlo, "\ufeff// dumped\r\n" + hlo:
            self.rejects(text, r"XLA's HLO.*lower\(...\).as_text\(\)")
        self.rejects(b"\x08\x09\x12\x07pytorch\x1a\x052.1.0:\x00", "ONNX.*export StableHLO")
        np.save(self.folder / "x.npy", np.zeros(2))
        np.savez(self.folder / "x.npz", np.zeros(2))
        self.refused(["run", "x.npy"], "arrays, not a program")
        self.refused(["run", "x.npz"], "zip archive")


if __name__ == "__main__":
    unittest.main()
