"""Draws the pictures of docs/scheduling.md: python3 scripts/draw_schedule.py build/yoke TRACE.json

It needs Graphviz. The last run of the trace is drawn.
"""

import json
import subprocess
import sys
from html import escape
from pathlib import Path

PICTURES = Path("docs/pictures")
PLAN = [
    "plan",
    "tests/command/workloads/retrieval_workload.mlir",
    "--profile=examples/profiles/integrated.json",
    "--resident=1=host",
]
COLOURS = {"cpu": "#fbb4ae", "opencl:0": "#b3cde3"}


def save(name: str, width: float, height: float, shapes: list[str]) -> None:
    (PICTURES / name).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}"'
        ' font-family="monospace" font-size="12" xml:space="preserve">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def label(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" style="white-space: pre">{escape(text)}</text>'


def draw_table(table: str) -> None:
    lines = table[: table.index("\nrates")].splitlines()
    shapes = [label(10, 20 + 16 * row, line) for row, line in enumerate(lines)]
    save("plan-table.svg", 20 + 7.3 * max(map(len, lines)), 16 + 16 * len(lines), shapes)


def draw_trace(path: Path) -> None:
    events = json.loads(path.read_text())["traceEvents"]
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    run = [e for e in events if e["name"] == "run"][-1]
    shapes = [label(10, 28 * number, name) for number, name in lanes.items()]
    for span in (e for e in events if e["ph"] == "X" and e["ts"] >= run["ts"]):
        x, width = 190 + 480 * (span["ts"] - run["ts"]) / run["dur"], 480 * span["dur"] / run["dur"]
        y, colour = 28 * span["tid"], COLOURS.get(lanes[span["tid"]], "#ddd")
        shapes.append(
            f'<rect x="{x:.0f}" y="{y - 15}" width="{width:.0f}" height="22" fill="{colour}"'
            ' stroke="gray"/>'
        )
        text = f"{span['name']}, {span['dur'] / 1e3:.1f} ms"
        shapes.append(label(x + 4 + (width if width < 100 else 0), y, text))
    save("trace.svg", 840, 28 * len(lanes) + 16, shapes)


def main(yoke: str, trace: str) -> None:
    draw_table(subprocess.check_output([yoke, *PLAN], text=True))
    graph = subprocess.check_output([yoke, *PLAN, "--dot"])
    subprocess.run(["dot", "-Tsvg", "-o", PICTURES / "plan-graph.svg"], input=graph, check=True)
    draw_trace(Path(trace))


if __name__ == "__main__":
    main(*sys.argv[1:])
