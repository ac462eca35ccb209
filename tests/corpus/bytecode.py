"""Checks that each function in the corpus's bytecode/ reads alike from text and from bytecode.

    python3 tests/corpus/bytecode.py build/libyoke.so CORPUS

Each file also holds functions that are out of yoke's scope, so both forms are cut into modules of
one function and its callees. A function must give the same graph, or be refused from both forms.
"""

import ctypes
import re
import sys
from collections import Counter
from pathlib import Path

UNSUPPORTED = 2
IR = 4  # the section of ops

# StableHLO's verifier lets these through, but its specification does not: a comparison of floats is
# FLOAT or TOTALORDER (compare, C3), and a generator's state has rank 1 (rng_bit_generator, I2).
INVALID = {
    "attr_comparison_type_signed",
    "attr_comparison_type_unsigned",
    "attr_rng_algorithm_default",
    "attr_rng_algorithm_philox",
    "attr_rng_algorithm_three_fry",
    "op_rng_bit_generator",
}


class Cursor:
    def __init__(self, data, at=0):
        self.data, self.at = data, at

    def take(self, count):
        self.at += count
        return self.data[self.at - count : self.at]

    def number(self):
        first = self.data[self.at]
        size = (first & -first).bit_length()
        return int.from_bytes(self.take(size), "little") >> size

    def section(self):
        kind = self.take(1)[0]
        return kind, self.take(self.number())

    def op_head(self):
        """Of a module or a function, which have no operands or results, and one isolated region."""
        start = self.at
        self.number()
        mask = self.take(1)[0]
        for _ in range(2 + bool(mask & 0x01) + bool(mask & 0x40)):
            self.number()
        return self.data[start : self.at]


def number(value):
    return (value << 4 | 8).to_bytes(4, "little")


def section(kind, data):
    return bytes([kind]) + number(len(data)) + data


class Bytecode:
    """A file whose functions can be taken out, with all other bytes left as they are."""

    def __init__(self, data):
        cursor = Cursor(data, data.index(b"\0") + 1)
        self.header, self.sections = data[: cursor.at], {}
        while cursor.at < len(data):
            kind, self.sections[kind] = cursor.section()
        top = Cursor(self.sections.pop(IR), 1)
        self.module = top.op_head()
        body = Cursor(top.section()[1], 2)
        self.functions = [
            body.op_head() + section(*body.section()) for _ in range(body.number() >> 1)
        ]

    def only(self, positions):
        body = number(1) + number(0) + number(len(positions) << 1)
        body += b"".join(self.functions[i] for i in positions)
        ops = number(1 << 1) + self.module + section(IR, body)
        return self.header + b"".join(section(*s) for s in {**self.sections, IR: ops}.items())


class Reader:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        for name in "options_new", "options_set", "optimize":
            getattr(self.library, f"yoke_{name}").restype = ctypes.c_void_p
        self.library.yoke_error_message.restype = ctypes.c_char_p
        self.options = ctypes.c_void_p(self.library.yoke_options_new())
        assert not self.library.yoke_options_set(self.options, b"passes", b"")

    def __call__(self, source):
        """The status, and the graph as text or the message."""
        text, size = ctypes.c_char_p(), ctypes.c_size_t(len(source))
        error = self.library.yoke_optimize(b"case", source, size, self.options, ctypes.byref(text))
        if not error:
            return 0, text.value.decode()
        error = ctypes.c_void_p(error)
        return self.library.yoke_error_status(error), self.library.yoke_error_message(
            error
        ).decode()


def compare(read, path):
    """Yields each function's name, its outcome and what there is to show for it."""
    source = re.sub(r"//.*", "", path.read_text())
    functions = re.split(r"(?=func\.func)", source)[1:]
    names = [re.search(r"@(\w+)", function)[1] for function in functions]
    bytecode = Bytecode(Path(f"{path}.bc").read_bytes())
    assert len(bytecode.functions) == len(functions), f"{path} and its bytecode differ"
    for name, function in zip(names, functions):
        needed = [i for i, other in enumerate(names) if other in re.findall(r"@(\w+)", function)]
        text = read("\n".join(functions[i] for i in needed).encode())
        binary = read(bytecode.only(needed))
        if text[0] != binary[0] or (text[0] == 0 and text != binary):
            outcome = "different"
        else:
            refusal = "invalid" if name in INVALID else "refused"
            outcome = {0: "the same", UNSUPPORTED: "out of scope"}.get(text[0], refusal)
        yield name, outcome, f"{text[1]}\n{binary[1]}"


def main():
    library, corpus = sys.argv[1:]
    read, failed = Reader(library), False
    paths = sorted(Path(corpus, "bytecode").glob("*.mlir"))
    for path in paths:
        counts = Counter()
        for name, outcome, details in compare(read, path):
            counts[outcome] += 1
            if outcome in ("different", "refused"):
                print(f"@{name}: {outcome}\n{details}\n")
                failed = True
        print(f"{path.name}: " + ", ".join(f"{n} {outcome}" for outcome, n in counts.items()))
    return failed or not paths


if __name__ == "__main__":
    sys.exit(main())
