"""From tile entropies to regions: S-scores, flooding, and the choice of δ."""

from typing import NamedTuple

import numpy as np

from sktexture._core.entropy import entropy
from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.regions._grids import TIE, mean_and_spread

_DELTA_STEPS = np.arange(1, 11) / 10  # in standard deviations of the tile entropies
# Above this share of its largest possible entropy, a partition is still just tiles.
_MOST_FRAGMENTED = 0.9


class Growth(NamedTuple):
    """The regions of a grid, and how they came about."""

    tile_labels: Array
    s_scores: Array
    delta: float
    deltas: Array
    entropy_curve: Array


def grow_regions(entropies: Array) -> Growth:
    """Group the tiles at the δ where the partition changes least.

    A tile whose entropy is NaN takes no part, and then joins the nearest region.
    """
    mean, spread = mean_and_spread(entropies)
    s_scores = ((entropies - mean) / spread) ** 2 if spread > 0 else np.ones((1, 1))
    # By falling S-score. A tie goes by entropy first, as a position changes on turning.
    ranks = np.rint(np.abs(entropies - mean) / TIE)
    seeds = np.lexsort((-entropies.ravel(), -ranks.ravel()))
    seeds = seeds[: np.count_nonzero(~np.isnan(entropies))]

    deltas = spread * _DELTA_STEPS
    partitions = np.zeros((len(deltas), *entropies.shape), np.int32)
    curve = np.empty(len(deltas))
    _flood(np.ascontiguousarray(entropies), seeds, deltas, partitions, curve)
    step = _steadiest_step(curve, len(seeds))
    tile_labels = _adopt_strays(partitions[step])
    return Growth(tile_labels, s_scores, float(deltas[step]), deltas, curve)


def _steadiest_step(curve: Array, n_tiles: int) -> int:
    """Return the first step of least change, away from the curve's two flat ends."""
    admitted = (curve[:-1] <= _MOST_FRAGMENTED * np.log2(n_tiles)) & (curve[1:] > TIE)
    if not admitted.any():
        return len(curve) - 1
    changes = np.where(admitted, np.abs(np.diff(curve)), np.inf)
    return int(np.argmax(changes <= changes.min() + TIE))


def _adopt_strays(tile_labels: Array) -> Array:
    """Give unlabelled tiles, ring by ring, the lowest label among their neighbours."""
    while not tile_labels.all():
        none = tile_labels.size + 1
        offers = np.pad(tile_labels, 1)
        offers[offers == 0] = none
        neighbours = (
            offers[:-2, 1:-1],
            offers[2:, 1:-1],
            offers[1:-1, :-2],
            offers[1:-1, 2:],
        )
        lowest = np.minimum.reduce(neighbours)
        tile_labels = np.where(
            (tile_labels == 0) & (lowest < none), lowest, tile_labels
        )
    return tile_labels


@kernel
def _flood(
    entropies: Array, seeds: Array, deltas: Array, partitions: Array, curve: Array
) -> None:
    """Fill in the partition at each δ, and the entropy of its regions' sizes."""
    grid = len(entropies)
    queue = np.empty(len(seeds), np.int64)
    sizes = np.empty(len(seeds), np.uint32)
    for step in range(len(deltas)):
        labels, n_regions = partitions[step], 0
        for seed in seeds:
            row, column = divmod(seed, grid)
            if labels[row, column] > 0:
                continue
            n_regions += 1
            labels[row, column], first_entropy = n_regions, entropies[row, column]
            queue[0], n_visited, n_found = seed, 0, 1
            while n_visited < n_found:
                from_row, from_column = divmod(queue[n_visited], grid)
                n_visited += 1
                for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                    row, column = from_row + down, from_column + right
                    if (
                        0 <= row < grid
                        and 0 <= column < grid
                        and labels[row, column] == 0
                        and abs(entropies[row, column] - first_entropy) <= deltas[step]
                    ):
                        labels[row, column] = n_regions
                        queue[n_found] = row * grid + column
                        n_found += 1
            sizes[n_regions - 1] = n_found
        curve[step] = entropy(sizes[:n_regions], len(seeds))
