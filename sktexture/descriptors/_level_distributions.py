"""Statistics of the histogram of grey levels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sktexture._core.entropy import entropy
from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.descriptors._distributions import Distributions
from sktexture.images._batch import Batch

OF_THE_HISTOGRAM = (
    "entropy",
    "uniformity",
    "mode",
    "maximum_gradient",
    "maximum_gradient_level",
    "minimum_gradient",
    "minimum_gradient_level",
)


class LevelDistributions(Distributions):
    """The grey levels inside the ROIs of a batch, with `OF_THE_HISTOGRAM` as well."""

    def __init__(self, batch: Batch, names: Sequence[str]) -> None:
        super().__init__(batch.pixels(), batch.inside, batch.starts, names)
        assert batch.n_levels is not None
        self.n_levels = batch.n_levels[self.filled]

    def __getitem__(self, name: str) -> Any:
        if name in OF_THE_HISTOGRAM:
            return self.histogram_features[OF_THE_HISTOGRAM.index(name)]
        return super().__getitem__(name)

    @cached_property
    def histogram_features(self) -> Array:
        """A row for each of `OF_THE_HISTOGRAM`, filled as far as is needed."""
        with_peaks = not set(self.names).isdisjoint(OF_THE_HISTOGRAM[2:])
        features = np.empty((len(self.counts), len(OF_THE_HISTOGRAM)))
        histogram = np.empty(self.n_levels.max() + 1, np.int64)
        _describe_histograms(
            self.values, self.starts, self.n_levels, with_peaks, histogram, features
        )
        return features.T


@kernel
def _describe_histograms(
    levels: Array,
    starts: Array,
    n_levels: Array,
    with_peaks: bool,
    histogram: Array,
    out: Array,
) -> None:
    for sample in range(len(n_levels)):
        image = levels[starts[sample] : starts[sample + 1]]
        counts = histogram[: n_levels[sample] + 1]  # by level, so the first stays 0
        counts[:] = 0
        for index in range(len(image)):
            counts[image[index]] += 1
        squares, level_sum = 0.0, 0
        for level in range(len(counts)):
            squares += np.float64(counts[level]) ** 2
            level_sum += level * counts[level]
        out[sample, 0] = entropy(counts, len(image))
        out[sample, 1] = squares / np.float64(len(image)) ** 2
        if with_peaks:
            out[sample, 2] = _mode(counts, level_sum / len(image))
            _steepest_slopes(counts, out[sample, 3:])


@kernel
def _mode(counts: Array, mean: float) -> int:
    """Return the commonest level; of several, the nearest the mean, then the lowest."""
    mode = 1
    for level in range(2, len(counts)):
        nearer = abs(level - mean) < abs(mode - mean)
        if counts[level] > counts[mode] or (counts[level] == counts[mode] and nearer):
            mode = level
    return mode


@kernel
def _steepest_slopes(counts: Array, out: Array) -> None:
    """Write the largest and the smallest slope, each with its lowest level."""
    top = len(counts) - 1
    out[0], out[2] = -np.inf, np.inf
    for level in range(1, top + 1):
        below, above = max(level - 1, 1), min(level + 1, top)
        slope = (counts[above] - counts[below]) / max(above - below, 1)
        if slope > out[0]:
            out[0], out[1] = slope, level
        if slope < out[2]:
            out[2], out[3] = slope, level
