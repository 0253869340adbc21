"""The six statistics of a region."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.threads import run_in_parts
from sktexture._core.types import Array
from sktexture.regions._grids import best_grid, mean_and_spread
from sktexture.regions._runs import runs_by_label

_SMALLEST_CELL, _MOST_CELLS = 8, 8
# The grid size mostly tells how large a region is, so its unit gives it little say.
_ENTROPY_UNITS, _COLOUR_UNIT = (32, 4, 8), 255


def region_statistics(picture: Array, labels: Array, n_threads: int) -> Array:
    """Return each region's grid size, entropy spread and mean, and band means.

    A grey picture counts as red, green and blue alike.
    """
    runs, starts = runs_by_label(labels)
    n_bands = picture.shape[2]
    table = np.zeros((len(starts) - 1, 3 + n_bands))

    def describe(part: slice) -> None:
        bounds = starts[part.start : part.stop + 1]
        _describe(picture, runs, bounds, _SMALLEST_CELL, _MOST_CELLS, table[part])

    run_in_parts(describe, len(table), n_threads if len(table) else 1)
    return table[:, [0, 1, 2, 3, 3, 3]] if n_bands == 1 else table


def to_unit_scale(statistics: Array) -> Array:
    """Bring the statistics into 0 to 1, or colour would decide every match."""
    units = np.full(statistics.shape[1], _COLOUR_UNIT)
    units[:3] = _ENTROPY_UNITS
    return np.asarray(statistics / units)


@kernel
def _describe(
    picture: Array, runs: Array, starts: Array, smallest: int, most: int, table: Array
) -> None:
    for region in range(len(table)):
        own = runs[starts[region] : starts[region + 1]]
        entropies = best_grid(picture, own, smallest, most)
        table[region, 0] = len(entropies)
        table[region, 2], table[region, 1] = mean_and_spread(entropies)
        for band in range(picture.shape[2]):
            total, area = 0, 0
            for run in range(len(own)):
                levels = picture[own[run, 0], own[run, 1] : own[run, 2], band]
                area += len(levels)
                for column in range(len(levels)):
                    total += levels[column]
            table[region, 3 + band] = total / area
