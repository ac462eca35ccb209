"""A program's names may hold anything, and reach no source, symbol, path, graph or JSON."""

import json
import unittest

from harness import CommandTest

MARK = "Mischief"
# As StableHLO spells it: quotes, a backslash, a new line, a comment's end, a path, broken UTF-8.
NAME = rf'"\22\5C\0A*/ {MARK} %s%n/../../{MARK}\FF];}}"'
PROGRAM = f"""
module @{NAME} {{
  func.func public @{NAME}(%{MARK}: tensor<4xf32> {{jax.arg_info = {NAME}}} loc({NAME}))
      -> (tensor<4xf32> {{jax.result_info = {NAME}}}) {{
    %y = stablehlo.negate %{MARK} : tensor<4xf32> loc({NAME}:1:2)
    %c = stablehlo.composite "x.{MARK}" %y {{decomposition = @"inner{NAME[1:]}}}
      : (tensor<4xf32>) -> tensor<4xf32> loc({NAME})
    return %c : tensor<4xf32>
  }}
  func.func private @"inner{NAME[1:]}(%x: tensor<4xf32>) -> tensor<4xf32> {{
    %r = stablehlo.reverse %x, dims = [0] : tensor<4xf32> loc({NAME})
    return %r : tensor<4xf32>
  }}
}}"""


class Names(CommandTest):
    def test_nothing_that_is_written_holds_a_name(self):
        self.environment.update(YOKE_CACHE="on", YOKE_CACHE_DIR=str(self.folder / "out/cache"))
        (self.folder / "out").mkdir()
        words = [self.write("p.mlir", PROGRAM), "4xf32=1,2,3,4", "--device=cpu,opencl"]
        words += ["--clustering=none", "--pin=*=cpu,map.1=opencl"]
        files = ["--output=out/results.npz", "--stats=out/stats.json", "--trace=out/trace.json"]
        self.yoke("run", *words, *files, "--opencl-dump=out/source")
        self.write("out/plan.json", self.yoke("plan", *words, "--json"))
        self.write("out/plan.dot", self.yoke("plan", *words, "--dot"))

        written = [path for path in self.folder.rglob("*") if path.is_file()]
        written.remove(self.folder / "p.mlir")
        self.assertTrue(any(path.suffix == ".cl" for path in written))
        self.assertTrue(any(b"\x7fELF" in path.read_bytes() for path in written))
        for path in written:
            self.assertRegex(str(path.relative_to(self.folder)), r"^out/[a-z0-9_./]+$")
            self.assertNotIn(MARK.encode(), path.read_bytes(), path)
            if path.suffix == ".json":
                json.loads(path.read_text())


if __name__ == "__main__":
    unittest.main()
