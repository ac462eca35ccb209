"""Runs the command that $YOKE names, in a folder of each test's own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

YOKE = Path(os.environ.get("YOKE", "build/yoke")).resolve()


def identity(*types):
    """A program that returns its inputs."""
    types = [f"tensor<{t}>" for t in types]
    names = [f"%x{i}" for i in range(len(types))]
    parameters = ", ".join(f"{n}: {t}" for n, t in zip(names, types))
    returned = f"{', '.join(names)} : {', '.join(types)}" if types else ""
    return f"func.func @main({parameters}) -> ({', '.join(types)}) {{\n  return {returned}\n}}\n"


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("YOKE_")}
        self.environment["YOKE_CACHE"] = "off"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, *words, status=0, stdin=b"", **options):
        """Returns what went to standard output and to standard error."""
        done = subprocess.run(
            [YOKE, *words],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            timeout=300,
            check=False,
            **options,
        )
        output, errors = done.stdout.decode(), done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, output + errors)
        return output, errors

    def yoke(self, *words, **options):
        return self.call(*words, **options)[0]

    def refused(self, words, message, status=1, **options):
        """The command must fail with one message, and leave the folder as it was."""
        before = sorted(self.folder.iterdir())
        output, errors = self.call(*words, status=status, **options)
        self.assertEqual(output, "")
        self.assertRegex(errors, message)
        lines = [line for line in errors.splitlines() if not line.startswith(("  ", "See "))]
        self.assertEqual(len(lines), 1, errors)
        self.assertEqual(sorted(self.folder.iterdir()), before)
