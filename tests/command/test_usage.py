"""What the command says to a person: help, suggestions and progress."""

import re
import unittest

from harness import CommandTest
from test_command import ADD, INPUTS, SUM

ERASE = "\r\x1b[K"


class UsageTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write(
            "add.mlir", ADD.replace("%b: tensor<2x3xf32>", '%b: tensor<2x3xf32> loc("bias")')
        )


class Usage(UsageTest):
    def test_help_names_every_command_and_flag(self):
        text = self.yoke("--help")
        for word in ["run", "bench", "plan", "opt", "check", "info", "devices", "qualify"]:
            self.assertIn(f"\n  {word} ", text)
            own = self.yoke("help", word)
            self.assertLessEqual(max(map(len, own.splitlines())), 80)
            # It fails for want of a file or a device. Wrong usage would give 2.
            example = re.search("Example: yoke ([^>\n]*)", own)[1]
            self.call(*example.split(), "--device=abacus", status=1)
        for flag in ["device", "placement", "clustering", "opencl-loops", "threads", "entry"]:
            self.assertIn(f"\n  --{flag}=", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertIn("--output", self.yoke("run", "-h"))
        self.assertNotIn("--output", self.yoke("help", "plan"))
        self.assertRegex(self.yoke("--version"), r"^yoke \d+\.\d+\.\d+\n$")

    def test_wrong_usage(self):
        for words, message in [
            ([], "no command"),
            (["run"], "usage: yoke run PROGRAM"),
            (["info", "a", "b"], "usage: yoke info"),
            (["run", "add.mlir", "--output"], "needs a value"),
            (["run", "add.mlir", "--passes=inline"], "'run' does not take --passes"),
            (["plan", "add.mlir", "--json", "--dot"], "one of"),
            (["plan", "add.mlir", "--json=no"], "takes no value"),
            (["run", "add.mlir", "--threads=-1"], "expected a count"),
            (["run", "add.mlir", "--placement=random"], "random:SEED"),
            (["run", "add.mlir", "--clustering=cwise,big"], "'big' is not a tier"),
            (["run", "add.mlir", "--opencl-loops=wide"], "grid or simd"),
            (["check", "add.mlir", "--shard=0/2"], "from 1 to N"),
        ]:
            with self.subTest(words):
                self.refused(words, message, status=2)

    def test_flags_win_over_the_environment(self):
        self.environment["YOKE_DEVICE"] = "abacus"
        self.refused(["run", "add.mlir", *INPUTS], "'abacus'")
        self.assertEqual(self.yoke("--device", "cpu", "run", "add.mlir", *INPUTS), SUM)
        self.environment["YOKE_THREADS"] = "many"
        self.refused(["run", "add.mlir", *INPUTS, "--device=cpu"], "YOKE_THREADS=many")


class Suggestions(UsageTest):
    def test_slips(self):
        run = ["run", "add.mlir", INPUTS[0]]
        for words, meant, status in [
            (["rnu"], "run", 2),
            (["hepl"], "help", 2),
            ([*run, "--devise=cpu"], "--device", 2),
            ([*run, "--out=x.npz"], "--output", 2),
            ([*run, "--cache_dir=x"], "--cache-dir", 2),
            ([*run, "--cache-siz=1"], "--cache-size", 2),
            ([*run, "--placement=afinity"], "affinity", 2),
            ([*run, "--opencl-loops=smid"], "simd", 2),
            ([*run, "--opencl-gemm=CLBlast"], "clblast", 2),
            ([*run, "--cast=onn"], "on", 2),
            ([*run, "--clustering=cwise,reduction"], "reductions", 2),
            ([*run, "--device=cpu,opnecl:0"], "opencl", 1),
            ([*run, "--entry=mian"], "main", 1),
            ([*run, "bais=2x3xf32=1"], "bias", 1),
            (["opt", "add.mlir", "--passes=inline,dead_code"], "dead-code", 1),
        ]:
            with self.subTest(words):
                self.refused(words, f"did you mean '{meant}'", status=status)

    def test_a_slip_in_a_variable(self):
        self.environment["YOKE_PLACEMENT"] = "cots"
        self.refused(["run", "add.mlir", *INPUTS], "did you mean 'cost'")

    def test_other_words_get_none(self):
        for flag, status in [("--device=gpu", 1), ("--device=cpu,auto", 1), ("--verbose", 2)]:
            with self.subTest(flag):
                self.assertNotIn("mean", self.call("run", "add.mlir", flag, status=status)[1])


class Progress(UsageTest):
    def test_it_shows_only_on_a_terminal_and_is_erased(self):
        for words, stages in [
            (["run", "add.mlir", *INPUTS], "reading the program.*inputs.*compiling.*running"),
            (["plan", "add.mlir"], "planning"),
            (["check", "add.mlir"], "checked 1 of 1, 0 failed"),
        ]:
            with self.subTest(words):
                output, shown = self.on_terminal(*words, "--device=cpu")
                self.assertRegex(shown, stages)
                self.assertTrue(shown.endswith(ERASE) and "\n" not in shown, repr(shown))
                self.assertEqual(self.call(*words, "--device=cpu"), (output, ""))

    def test_a_message_gets_a_clean_line(self):
        self.environment = {}  # with no home, there is nowhere to keep profiles
        _, shown = self.on_terminal("devices", "--calibrate", status=1)
        self.assertRegex(shown, f"measuring the devices.*{re.escape(ERASE)}yoke: there is no")

    def test_a_dumb_terminal_gets_none(self):
        self.environment["TERM"] = "dumb"
        self.assertEqual(self.on_terminal("run", "add.mlir", *INPUTS, "--device=cpu"), (SUM, ""))


if __name__ == "__main__":
    unittest.main()
