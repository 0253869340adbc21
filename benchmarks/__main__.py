"""Run the benchmarks, and write their tables and chart into the manual.

`python -m benchmarks` runs all parts; `python -m benchmarks glcm wide` only those.
"""

import importlib
import re
import sys
from pathlib import Path

import numpy as np

from benchmarks import limits, wide
from benchmarks.common import HEADER

# Each part's table lies between the comments <!-- NAME --> and <!-- end -->.
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def number(value):
    return "" if np.isnan(value) else f"{float(f'{value:.2g}'):g}"


def as_lines(table):
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    lines = [["", *columns], ["---", *["--:"] * len(columns)]]
    for label, row in table.items():
        lines.append([label, *(number(row.get(one, np.nan)) for one in columns)])
    return [f"| {' | '.join(cells)} |" for cells in lines]


def draw(table):
    pyplot = importlib.import_module("matplotlib.pyplot")
    figure, ax = pyplot.subplots(figsize=(7, 7), layout="constrained")
    names = sorted(table, key=lambda name: np.median(list(table[name].values())))
    for row, name in enumerate(names):
        ratios = list(table[name].values())
        (cells,) = ax.plot(ratios, [row] * len(ratios), "o", color="#0072B2", alpha=0.4)
        (median,) = ax.plot(np.median(ratios), row, "k|", markersize=14, mew=2)
    peer = ax.axvline(1, color="#D55E00")
    ax.legend([cells, median, peer], ["a workload", "the median", "the fastest peer"])
    ax.set(xscale="log", xlabel="times as fast as the fastest peer, on one thread")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(range(len(names)), names)
    ax.grid(alpha=0.3)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


def costs(contender):
    return wide.costs(contender) | {"first call, s": limits.compile_time(contender)}


def run(part):
    """Return the lines of a part's table."""
    if part == "wide":
        table = wide.measure(wide.ratios)
        draw(table)
        return as_lines(table)
    if part == "costs":
        peer = {"cp-measure's GLCM": {"first call, s": limits.peer_compile_time()}}
        floor = {"A step that only converts to float32": wide.floor_costs()}
        return as_lines(wide.measure(costs) | floor | peer)
    if part == "limits":
        return as_lines(limits.pixel_costs())
    results = importlib.import_module(f"benchmarks.{part}").run()
    return [HEADER, *(result.row() for result in results)]


def main(parts):
    known = re.findall(r"<!-- (?!end)(\w+) -->", PAGE.read_text("utf-8"))
    if not set(parts) <= set(known):
        sys.exit(f"The parts are: {' '.join(known)}")
    for part in parts or known:
        table = "\n".join(run(part))
        print(f"\n{table}", flush=True)
        before, start, rest = PAGE.read_text("utf-8").partition(f"<!-- {part} -->")
        after = rest[rest.index("<!-- end -->") :]
        PAGE.write_text(f"{before}{start}\n\n{table}\n\n{after}", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
