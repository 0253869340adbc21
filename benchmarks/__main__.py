"""Run the benchmarks, and write their tables and chart into docs/results.

python -m benchmarks [goals] [wide] [costs] [limits]
"""

import importlib
import sys
from pathlib import Path

import numpy as np

from benchmarks import limits, wide
from benchmarks.common import HEADER, optional

RESULTS = Path(__file__).parents[1] / "docs" / "results"
MODULES = {
    "glcm": "Co-occurrence",
    "ibsi": "Runs, zones, neighbourhoods, objects and volumes",
    "mazda": "First order and MaZda's set",
    "lbp": "Local binary patterns",
    "filters": "Filter banks",
    "shape": "Shape",
    "normalizers": "Normalizers",
    "maps": "Texture maps",
    "regions": "Entropy regions",
    "histogram": "Histogram layers",
    "tables": "Reducers and selectors",
    "selection": "Exact selection",
    "search": "The whole search",
    "files": "Files",
}


def number(value):
    return "" if np.isnan(value) else f"{float(f'{value:.2g}'):g}"


def columns_of(table):
    return list(dict.fromkeys(column for row in table.values() for column in row))


def write_table(name, table):
    columns = columns_of(table)
    lines = [["", *columns], ["---", *["--:"] * len(columns)]]
    for label, row in table.items():
        lines.append([label, *(number(row.get(one, np.nan)) for one in columns)])
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    (RESULTS / f"{name}.md").write_text(text, "utf-8")


def write_goals():
    lines = [HEADER]
    for name, title in MODULES.items():
        module = optional(f"benchmarks.{name}")
        if module is None:
            lines.append(f"| **{title}** | | | skipped | |")
            continue
        lines.append(f"| **{title}** | | | | |")
        for result in module.run():
            lines.append(result.row())
            print(lines[-1], flush=True)
    (RESULTS / "goals.md").write_text("\n".join(lines) + "\n", "utf-8")


def write_wide():
    table = wide.measure(wide.ratios)
    write_table("wide", table)
    draw(table)


def draw(table):
    pyplot = importlib.import_module("matplotlib.pyplot")
    columns = columns_of(table)
    grid = np.array(
        [[row.get(one, np.nan) for one in columns] for row in table.values()]
    )
    figure, ax = pyplot.subplots(figsize=(10, 9), layout="constrained")
    ax.imshow(np.log(grid), cmap="RdBu", vmin=-5, vmax=5, aspect="auto")
    for (row, column), ratio in np.ndenumerate(grid):
        colour = "white" if abs(np.log(ratio)) > 2.8 else "black"
        ax.text(column, row, number(ratio), ha="center", va="center", color=colour)
    ax.set_xticks(range(len(columns)), columns, rotation=40, ha="right")
    ax.set_yticks(range(len(table)), list(table))
    ax.set_title("Times faster than the fastest peer, on one thread (red: slower)")
    figure.savefig(RESULTS / "wide.png", dpi=90)


def write_costs():
    def costs(contender):
        return wide.costs(contender) | {"first call, s": limits.compile_time(contender)}

    table = wide.measure(costs)
    table["cp-measure's GLCM"] = {"first call, s": limits.peer_compile_time()}
    write_table("costs", table)


PARTS = {
    "goals": write_goals,
    "wide": write_wide,
    "costs": write_costs,
    "limits": lambda: write_table("limits", limits.pixel_costs()),
}

if __name__ == "__main__":
    RESULTS.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
