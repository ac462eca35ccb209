"""Checks that includes run one way, as docs/architecture.md describes.

A rule covers all that a file reaches through other headers, not only what it names.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

# What each folder may reach besides itself. The first that holds a file is the one that applies.
LAYERS = {
    "include/": [],
    "support/": [],
    "ir/": ["support/"],
    "passes/": ["support/", "ir/"],
    "backends/cache/": ["support/", "ir/"],
    "backends/cpu/": ["support/", "ir/", "backends/cache/"],
    "backends/opencl/": ["support/", "ir/", "backends/cache/"],
    "backends/reference/": ["support/", "ir/"],
    "scheduler/": ["support/", "ir/", "passes/"],
    "frontends/command/": ["include/", "support/"],
    "frontends/pjrt/": ["include/", "support/"],
    "frontends/api/": ["include/", "support/", "ir/", "passes/", "backends/", "scheduler/"],
    "examples/": ["include/"],
}

# Code generators know no StableHLO op, and the oracle shares no code with kernels.
GRAPH = ["ir/graph/", "ir/text/"]
FORBIDDEN = {
    "backends/cache/": GRAPH,
    "backends/cpu/": GRAPH,
    "backends/opencl/": GRAPH,
    "backends/reference/": ["ir/kernel/"],
}


@cache
def includes(file: str) -> list[str]:
    """The project's own files that this one names."""
    path = ROOT / file
    found = []
    for name in INCLUDE.findall(path.read_text()):
        places = [folder / name for folder in (path.parent, ROOT, ROOT / "include")]
        found += [place.resolve() for place in places if place.is_file()][:1]
    return [str(place.relative_to(ROOT)) for place in found if place.is_relative_to(ROOT)]


def faults(file: str) -> Iterator[str]:
    layer = next((layer for layer in LAYERS if file.startswith(layer)), None)
    if layer is None:
        yield f"{file}: its folder has no rule in {Path(__file__).name}"
        return
    allowed, forbidden = (layer, *LAYERS[layer]), tuple(FORBIDDEN.get(layer, []))
    seen, chains = {file}, [[file]]
    for chain in chains:
        for header in sorted(set(includes(chain[-1])) - seen):
            seen.add(header)
            if header.startswith(allowed) and not header.startswith(forbidden):
                chains.append([*chain, header])
            else:
                yield f"{' -> '.join([*chain, header])}: {layer} may not include this"


def main() -> int:
    files = sorted(
        str(path.relative_to(ROOT))
        for top in {layer.split("/")[0] for layer in LAYERS}
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".c", ".h", ".def")
    )
    found = [fault for file in files for fault in faults(file)]
    print(*found, f"{len(files)} files, {len(found)} wrong includes", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
