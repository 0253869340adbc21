"""The regions of one picture, with all that was found on the way."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sktexture._core.types import Array
from sktexture.regions._grids import best_grid, tile_edges
from sktexture.regions._growth import Growth, grow_regions
from sktexture.regions._runs import box_of, runs_by_label
from sktexture.regions._scale import Picture
from sktexture.regions._statistics import region_statistics


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """The regions of one picture, as `EntropySegmenter.segment` returns them.

    Row ``k`` of `statistics`, `weights` and `region_scores` belongs to label ``k + 1``.

    Attributes
    ----------
    labels : int32 array of shape (height, width)
        Each pixel's region, from 1, and 0 outside the ROI.
    n_regions : int
        The number of regions; 0 for an empty ROI.
    grid_size : int
        N, the number of tiles along each side; 1 for a flat or tiny image.
    row_edges, column_edges : arrays of shape (N + 1,)
        Where the tiles begin and end, in pixels. They span the ROI's bounding box.
    tile_entropies : array of shape (N, N)
        In bits; NaN where less than half of the tile is inside the ROI.
    s_scores : array of shape (N, N)
        The squared z-score of each tile's entropy.
    tile_labels : array of shape (N, N)
        The region of each tile's pixels.
    delta : float
        The chosen δ: how far, in bits, a tile may differ from its region's first.
    deltas : array of shape (10,)
        The values of δ that were tried.
    entropy_curve : array of shape (10,)
        At each of them, the entropy of the regions' shares of the tiles.
    statistics : array of shape (n_regions, 6)
        A region's own grid size, the standard deviation and the mean of its cells'
        entropies, and its mean red, green and blue from 0 to 255. A multi-band image
        has a mean for each band.
    weights : array of shape (n_regions,)
        Each region's share of the total S-score.
    region_scores : array of shape (n_regions,)
        The mean S-score of each region's tiles.
    value_range : (low, high)
        The pixel values that the 256 levels span.
    picture : uint8 array of shape (height, width) or (height, width, bands)
        The image on those levels, and 0 outside the ROI.
    shaded : uint8 array, shaped like `picture`
        The picture, with each region's brightness in proportion to its mean S-score.

    Examples
    --------
    >>> from skimage.data import coins
    >>> from sktexture.regions import EntropySegmenter
    >>> found = EntropySegmenter().segment(coins())
    >>> found.statistics.shape == (found.n_regions, 6)
    True
    >>> found.shaded.shape
    (303, 384)
    """

    labels: Array
    row_edges: Array
    column_edges: Array
    tile_entropies: Array
    s_scores: Array
    tile_labels: Array
    delta: float
    deltas: Array
    entropy_curve: Array
    statistics: Array
    weights: Array
    region_scores: Array
    value_range: tuple[float, float]
    picture: Array

    @property
    def n_regions(self) -> int:
        """The number of regions."""
        return len(self.weights)

    @property
    def grid_size(self) -> int:
        """The number of tiles along each side."""
        return len(self.tile_entropies)

    @cached_property
    def shaded(self) -> Array:
        """The picture, with its most notable region at full brightness."""
        gains = np.append(0, self.region_scores / self.region_scores.max(initial=0))
        gain = gains.astype(np.float32)[self.labels]
        shaded = self.picture * (gain if self.picture.ndim == 2 else gain[..., None])
        return np.asarray(np.rint(shaded), np.uint8)

    def __repr__(self) -> str:
        return (
            f"Segmentation(n_regions={self.n_regions}, grid_size={self.grid_size}, "
            f"delta={self.delta:.3g})"
        )


class Partition(NamedTuple):
    """A label map, before its regions are described."""

    labels: Array
    row_edges: Array
    column_edges: Array
    tile_entropies: Array
    growth: Growth


def partition(picture: Picture, min_tile_size: int, max_grid_size: int) -> Partition:
    """Cut a picture's ROI into regions."""
    shape, mask = picture.levels.shape[:2], picture.image.mask
    if mask is None:
        runs = np.full((shape[0], 3), (0, 0, shape[1]))
        runs[:, 0] = range(shape[0])
    elif mask.any():
        runs, _ = runs_by_label(mask)
    else:
        return _no_regions(shape)
    entropies = best_grid(picture.levels, runs, int(min_tile_size), int(max_grid_size))
    growth = grow_regions(entropies)

    top, left, height, width = box_of(runs)
    row_edges = top + tile_edges(len(entropies), height)
    column_edges = left + tile_edges(len(entropies), width)
    tile_rows = growth.tile_labels.repeat(np.diff(column_edges), axis=1)
    labels = boxed = tile_rows.repeat(np.diff(row_edges), axis=0)
    if mask is not None:
        box = np.s_[top : top + height, left : left + width]
        labels = np.zeros(shape, np.int32)
        np.multiply(boxed, mask[box], out=labels[box])
    return Partition(labels, row_edges, column_edges, entropies.copy(), growth)


def _no_regions(shape: tuple[int, ...]) -> Partition:
    """Return the partition of an empty ROI: one tile, which belongs to nothing."""
    undefined = np.full((1, 1), np.nan)
    growth = grow_regions(np.zeros((1, 1)))._replace(
        tile_labels=np.zeros((1, 1), np.int32), s_scores=undefined.copy()
    )
    row_edges, column_edges = (tile_edges(1, side) for side in shape)
    labels = np.zeros(shape, np.int32)
    return Partition(labels, row_edges, column_edges, undefined, growth)


def segment(
    picture: Picture, min_tile_size: int, max_grid_size: int, n_threads: int
) -> Segmentation:
    """Cut a picture's ROI into regions, and describe and weigh them."""
    found = partition(picture, min_tile_size, max_grid_size)
    counted = ~np.isnan(found.tile_entropies)
    regions = found.growth.tile_labels[counted] - 1
    totals = np.bincount(regions, found.growth.s_scores[counted])
    levels = picture.levels.copy()
    if picture.image.mask is not None:
        levels[~picture.image.mask] = 0
    return Segmentation(
        found.labels,
        found.row_edges,
        found.column_edges,
        found.tile_entropies,
        **found.growth._asdict(),
        statistics=region_statistics(picture.levels, found.labels, n_threads),
        weights=totals / totals.sum(),
        region_scores=totals / np.bincount(regions),
        value_range=picture.value_range,
        picture=levels[..., 0] if levels.shape[2] == 1 else levels,
    )
