"""Runs the command that $YOKE names, in a folder of each test's own."""

import contextlib
import os
import pty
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
        self.environment |= {"YOKE_CACHE": "off", "TERM": "xterm"}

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

    def on_terminal(self, *words, status=0):
        """Returns what went to standard output, and to a terminal that is standard error."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        options = {"cwd": self.folder, "env": self.environment}
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen([YOKE, *words], stdout=output, stderr=terminal, **options)
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # which is how a terminal ends
                while part := os.read(screen, 4096):
                    shown += part
            self.assertEqual(process.wait(), status, shown)
            output.seek(0)
            return output.read().decode(), shown.decode()

    def refused(self, words, message, status=1, **options):
        """The command must fail with one message, and leave the folder as it was."""
        before = sorted(self.folder.iterdir())
        output, errors = self.call(*words, status=status, **options)
        self.assertEqual(output, "")
        self.assertRegex(errors, message)
        lines = [line for line in errors.splitlines() if not line.startswith(("  ", "See "))]
        self.assertEqual(len(lines), 1, errors)
        self.assertEqual(sorted(self.folder.iterdir()), before)
