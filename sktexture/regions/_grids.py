"""The tile entropies of every grid at once, and the grid where they differ most.

Counting each grid afresh would read every pixel some thirty times. Here one sweep
down the picture counts each pixel once, into the *strip* between two neighbouring
grid lines of any grid. A tile's histogram is then the sum of its strips at its lower
edge, less that sum at its upper edge.
"""

import numpy as np

from sktexture._core.entropy import entropy
from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.regions._runs import box_of

N_LEVELS = 256
# Entropies closer than this many bits are equal: rounding must not settle a tie.
TIE = 1e-9


@kernel
def _tile_span(tile: int, grid: int, length: int) -> tuple[int, int]:
    """Return the start and stop of the pixels whose centres lie within a tile.

    A centre on a grid line is in neither tile, so a mirror image has mirrored tiles.
    """
    start = (2 * tile * length + grid) // (2 * grid)
    return start, (2 * (tile + 1) * length + grid - 1) // (2 * grid)


def tile_edges(grid: int, length: int) -> Array:
    """Return the edges of tiles that share out every pixel of a side.

    Pixels on a grid line go with the tile that is nearer the middle.
    """
    lines = np.arange(grid + 1)
    return np.asarray((2 * lines * length + grid - (2 * lines <= grid)) // (2 * grid))


@kernel
def best_grid(picture: Array, runs: Array, smallest_tile: int, most: int) -> Array:
    """Return the tile entropies of the grid that spreads them most; NaN if uncovered.

    The grids lie over the box around `runs`. Of equal grids the coarsest wins, so
    where none tells its tiles apart the result is a single tile.
    """
    _, _, height, width = box_of(runs)
    finest = max(1, min(most, min(height, width) // smallest_tile))
    entropies = np.zeros((finest, finest, finest))  # by grid, row and column
    for band in range(picture.shape[2]):
        _sweep(picture, band, runs, entropies)
    best, best_spread = 1, 0.0
    for grid in range(2, finest + 1):
        _, spread = mean_and_spread(entropies[grid - 1, :grid, :grid])
        if spread > best_spread + TIE:
            best, best_spread = grid, spread
    return entropies[best - 1, :best, :best]


@kernel
def mean_and_spread(entropies: Array) -> tuple[float, float]:
    """Return the mean and the standard deviation of the tiles that are not NaN."""
    count, total, squares = 0, 0.0, 0.0
    for value in entropies.flat:
        if not np.isnan(value):
            count += 1
            total += value
    mean = total / count
    for value in entropies.flat:
        if not np.isnan(value):
            squares += (value - mean) ** 2
    return mean, np.sqrt(squares / count)


@kernel
def _sweep(picture: Array, band: int, runs: Array, entropies: Array) -> None:
    """Add one band's part of the mean entropy to every tile of every grid."""
    top, left, height, width = box_of(runs)
    finest, n_bands = len(entropies), picture.shape[2]
    strip_of = _number_strips(finest, width)
    strips = np.zeros((strip_of[width], N_LEVELS), np.uint32)
    # For each column of tiles of each grid: its histogram above its current tile.
    above = np.zeros((finest * (finest + 1) // 2, N_LEVELS), np.uint32)
    counts = np.empty(N_LEVELS, np.uint32)
    tile_rows = np.zeros(finest + 1, np.int64)  # the row that each grid has reached

    run = 0
    for line in range(1, height + 1):
        while run < len(runs) and runs[run, 0] < top + line:
            row, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
            for column in range(np.uint64(start), np.uint64(stop)):
                level = picture[row, column, band]
                strips[strip_of[column - np.uint64(left)], level] += 1
            run += 1

        for grid in range(1, finest + 1):
            row = tile_rows[grid]
            upper, lower = _tile_span(row, grid, height)
            if line != upper and line != lower:
                continue
            for tile in range(grid):
                start, stop = _tile_span(tile, grid, width)
                seen = above[grid * (grid - 1) // 2 + tile]
                total = _count_since(
                    strips[strip_of[start] : strip_of[stop]], seen, counts
                )
                if line == upper:  # these counts are of the pixels on the grid line
                    continue
                if grid > 1 and 2 * total < (lower - upper) * (stop - start):
                    entropies[grid - 1, row, tile] = np.nan
                else:
                    entropies[grid - 1, row, tile] += entropy(counts, total) / n_bands
            tile_rows[grid] += line == lower


@kernel
def _number_strips(finest: int, width: int) -> Array:
    """Return the strip of each column, and then the number of strips."""
    strip_of = np.zeros(width + 1, np.uint32)
    for grid in range(1, finest + 1):
        for tile in range(grid):
            start, stop = _tile_span(tile, grid, width)
            strip_of[start] = strip_of[stop] = 1
    strip_of[0] = 0
    for column in range(width):
        strip_of[column + 1] += strip_of[column]
    return strip_of


@kernel
def _count_since(strips: Array, seen: Array, counts: Array) -> int:
    """Count what the strips have gained over `seen`, and bring that up to date."""
    for level in range(N_LEVELS):
        counts[level] = -seen[level]  # wraps around, and back as the strips are added
    for strip in range(len(strips)):
        for level in range(N_LEVELS):
            counts[level] += strips[strip, level]
    total = 0
    for level in range(N_LEVELS):
        seen[level] += counts[level]
        total += counts[level]
    return total
