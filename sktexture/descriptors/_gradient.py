"""Statistics of the gradient's magnitude."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.threads import map_threads, split_evenly
from sktexture._core.types import Array
from sktexture.descriptors._distributions import (
    Distributions,
    keep_inside,
    kurtosis,
    shift_moments,
    skewness,
)
from sktexture.descriptors._matrices import MatrixDescriptor
from sktexture.descriptors._stencils import whole_stencils
from sktexture.images._batch import Batch

__all__ = ["Gradient"]

_FEATURES = ("mean", "variance", "skewness", "kurtosis", "nonzero_share")
_SETS = {"default": _FEATURES, "mazda": _FEATURES}
_NEIGHBOURS = [(0, 0, -1), (0, 0, 1), (0, -1, 0), (0, 1, 0), (-1, 0, 0), (1, 0, 0)]
# A large batch is summarized in parts, whose magnitudes stay in cache.
_PART_PIXELS = 1 << 17
_SUMMARY = ("mean", "variance", "central_moment_3", "central_moment_4", "nonzero_share")


class Gradient(MatrixDescriptor):
    """Statistics of the gradient's magnitude, in grey levels.

    Along each axis, the gradient is the next pixel's level minus the previous one's.
    A pixel counts only if it and those neighbours are all inside the ROI.

    Parameters
    ----------
    levels : int, default=32
        The number of grey levels, from 2 to 4096.
    value_range : "auto" or (low, high), default="auto"
        The values that the levels span. "auto" is settled in `fit`, as in `GLCM`.
    features : str or list of str, default="default"
        Names in output order, or "default" or "mazda" for all five: "mean",
        "variance", "skewness", "kurtosis" (the excess) and "nonzero_share".
    bin_width : float, optional
        The width of a level, in place of `levels`.
    channels : {"auto", "each"}, default="auto"
        "auto" reads RGB as its luminance; "each" describes red, green and blue apart.
    slices : {None, "mean", "merge"}, default=None
        For volumes: None takes the gradient along three axes, "mean" averages the
        features of the slices, and "merge" pools the slices' gradients.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    Attributes
    ----------
    features_ : list of str
        The features computed for each band.
    value_range_ : array of shape (n_bands, 2)
        The low and high end of each band's levels.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.descriptors import Gradient
    >>> ramp = np.array([[0, 1, 2, 3]] * 4)
    >>> gradient = Gradient(4, (0, 3), features=["mean", "variance", "nonzero_share"])
    >>> gradient.fit_transform([ramp])
    array([[2., 0., 1.]])
    """

    _prefix = "gradient"
    _computed = _FEATURES
    _sets = _SETS

    def _describe_batch(self, batch: Batch) -> Array:
        whole = whole_stencils(batch, _NEIGHBOURS[: 2 * self.ndim_])
        images = batch.pixels(), batch.starts, batch.shapes, self.ndim_ == 3

        def summarize(part: slice) -> Array:
            squares = np.empty(part.stop - part.start, np.int32)
            _square_gradients(*images, part.start, squares)
            starts = batch.starts.clip(part.start, part.stop) - part.start
            squares, starts = keep_inside(squares, whole[part], starts)
            table = Distributions(np.sqrt(squares), None, starts, _SUMMARY).table()
            return np.vstack([table.T, np.diff(starts)])

        parts = split_evenly(len(whole), max(1, len(whole) // _PART_PIXELS))
        summaries = list(map_threads(summarize, parts, batch.n_threads))
        summary = summaries[0] if len(parts) == 1 else _pool(np.stack(summaries, 1))
        features = (
            summary[0],
            summary[1],
            skewness(summary),
            kurtosis(summary),
            summary[4],
        )
        return np.column_stack([features[column] for column in self._columns])


def _pool(summaries: Array) -> Array:
    """Return `_SUMMARY` of whole images, given it and the count for each part."""
    means, (second, third, fourth, nonzero, counts) = summaries[0], summaries[1:]
    totals = counts.sum(axis=0)

    def average(terms: Array) -> Array:
        weighted: Array = np.nansum(terms * counts, axis=0)
        return weighted / np.where(totals > 0, totals, np.nan)

    # Measured from the lowest, equal means give exactly their own value and no spread.
    lowest = np.fmin.reduce(means)
    mean = lowest + average(means - lowest)
    about_the_mean = shift_moments(means - mean, second, third, fourth)
    return np.array([mean, *map(average, about_the_mean), average(nonzero)])


@kernel
def _square_gradients(
    levels: Array, starts: Array, shapes: Array, in_depth: bool, offset: int, out: Array
) -> None:
    """Write the squared magnitudes from `offset` on; a border's mean nothing."""
    for sample in range(len(shapes)):
        _, height, width = shapes[sample]
        # In two dimensions the step in depth is 0, and so is the difference along it.
        area = height * width if in_depth else 0
        margin = max(area, width)
        first = max(starts[sample] + margin, offset)
        stop = min(starts[sample + 1] - margin, offset + len(out))
        left, right = levels[first - 1 :], levels[first + 1 :]
        above, below = levels[first - width :], levels[first + width :]
        front, back = levels[first - area :], levels[first + area :]
        squares = out[first - offset :]
        for index in range(stop - first):
            across = np.int32(right[index]) - np.int32(left[index])
            down = np.int32(below[index]) - np.int32(above[index])
            deep = np.int32(back[index]) - np.int32(front[index])
            squares[index] = across * across + down * down + deep * deep
