"""Statistics of the values inside each ROI, whatever their positions."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sktexture._core.jit import kernel, summing_kernel
from sktexture._core.statistics import extremes, quantiles
from sktexture._core.types import Array
from sktexture.images._batch import read_only

PERCENTILES = {f"percentile_{n}": n / 100 for n in (1, 5, 10, 25, 50, 75, 90, 95, 99)}
# Of an even number of values, this share picks the upper of the two in the middle.
_PAST_HALF = 0.5 + 1e-13
_QUARTILES = (0.25, 0.75)
_MIDDLE = (0.5, _PAST_HALF)
# The quantiles behind each statistic, so that one pass can find all that are needed.
_SHARES: dict[str, tuple[float, ...]] = {
    **{name: (share,) for name, share in PERCENTILES.items()},
    "median": _MIDDLE,
    "median_absolute_deviation": _MIDDLE,
    "interquartile_range": _QUARTILES,
    "quartile_dispersion": _QUARTILES,
    "robust_mean_absolute_deviation": (0.1, 0.9),
}


class Distributions:
    """The values inside the ROIs of a batch, and their statistics.

    A statistic has an entry for each ROI that is not empty, and is computed on first
    use. `names` are the statistics that will be asked for.
    """

    def __init__(
        self, values: Array, inside: Array | None, starts: Array, names: Sequence[str]
    ) -> None:
        if inside is not None:
            values, starts = keep_inside(values, inside, starts)
        sizes = starts[1:] - starts[:-1]
        self.names = names
        self.filled = sizes > 0
        self.counts = sizes[self.filled]
        self.values = read_only(values)
        self.starts = np.append(starts[:-1][self.filled], len(values))

    def table(self) -> Array:
        """Return a column for each name, with NaN in the rows of empty ROIs."""
        table = np.full((len(self.filled), len(self.names)), np.nan)
        if len(self.counts):
            table[self.filled] = np.array([self[name] for name in self.names]).T
        return table

    def __getitem__(self, name: str) -> Any:
        if name in PERCENTILES:
            return self.quantiles[PERCENTILES[name]]
        return FORMULAS[name](self)

    @cached_property
    def moments(self) -> Array:
        """The mean, and the central moments of orders 2, 3 and 4, as rows."""
        return _moments(self.values, self.starts)

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """The minima and the maxima."""
        return extremes(self.values, self.starts)

    @cached_property
    def quantiles(self) -> dict[float, Array]:
        """The smallest values whose cumulative share reaches each needed share."""
        needed = {share for name in self.names for share in _SHARES.get(name, ())}
        shares = sorted(needed)
        lows, highs = self.extremes
        countable = self.values.dtype.kind == "u" and (
            (highs - lows).sum() < 4 * len(self.values)
        )
        find = _counted_quantiles if countable else quantiles
        found = find(self.values, self.starts, lows, highs, np.array(shares))
        return dict(zip(shares, np.ascontiguousarray(found.T), strict=True))

    def raw_moment(self, order: int) -> Array:
        """Return the mean of x to the power of 2, 3 or 4."""
        return shift_moments(*self.moments)[order - 2]

    def deviation(self, centres: Array) -> Array:
        """Return the mean distance of the values from a centre."""
        return _mean_distances(self.values, self.starts, centres, *self.extremes)

    def robust_deviation(self) -> Array:
        """Return the mean absolute deviation within the 10th and 90th percentiles."""
        lows, highs = self["percentile_10"], self["percentile_90"]
        means = lows + _mean_distances(self.values, self.starts, lows, lows, highs)
        return _mean_distances(self.values, self.starts, means, lows, highs)


def _relative(spread: Array, scale: Array) -> Array:
    """Divide, giving 0 where there is no spread, and else NaN where no scale."""
    ratio = np.where(spread == 0, 0.0, np.nan)
    np.divide(spread, scale, out=ratio, where=scale != 0)
    return ratio


def shift_moments(
    gap: Array, second: Array, third: Array, fourth: Array
) -> list[Array]:
    """Turn central moments into those about a point `gap` below the mean."""
    return [
        second + gap**2,
        third + gap * (3 * second + gap**2),
        fourth + gap * (4 * third + gap * (6 * second + gap**2)),
    ]


def skewness(moments: Array) -> Array:
    """Return the skewness, given rows as in `Distributions.moments`."""
    return _relative(moments[2], moments[1] ** 1.5)


def kurtosis(moments: Array) -> Array:
    """Return the excess kurtosis, given rows as in `Distributions.moments`."""
    return _relative(moments[3] - 3 * moments[1] ** 2, moments[1] ** 2)


FORMULAS: dict[str, Callable[[Distributions], Any]] = {
    "mean": lambda of: of.moments[0],
    "variance": lambda of: of.moments[1],
    "standard_deviation": lambda of: np.sqrt(of["variance"]),
    "skewness": lambda of: skewness(of.moments),
    "kurtosis": lambda of: kurtosis(of.moments),
    "minimum": lambda of: of.extremes[0],
    "maximum": lambda of: of.extremes[1],
    "range": lambda of: of["maximum"] - of["minimum"],
    "median": lambda of: (of.quantiles[0.5] + of.quantiles[_PAST_HALF]) / 2,
    "interquartile_range": lambda of: of["percentile_75"] - of["percentile_25"],
    "mean_absolute_deviation": lambda of: of.deviation(of["mean"]),
    "robust_mean_absolute_deviation": Distributions.robust_deviation,
    "median_absolute_deviation": lambda of: of.deviation(of["median"]),
    "coefficient_of_variation": lambda of: _relative(
        of["standard_deviation"], of["mean"]
    ),
    "quartile_dispersion": lambda of: _relative(
        of["interquartile_range"], of["percentile_75"] + of["percentile_25"]
    ),
    "energy": lambda of: of.counts * of.raw_moment(2),
    "root_mean_square": lambda of: np.sqrt(of.raw_moment(2)),
    "nonzero_share": lambda of: _count_nonzero(of.values, of.starts) / of.counts,
    "raw_moment_2": lambda of: of.raw_moment(2),
    "raw_moment_3": lambda of: of.raw_moment(3),
    "raw_moment_4": lambda of: of.raw_moment(4),
    "central_moment_3": lambda of: of.moments[2],
    "central_moment_4": lambda of: of.moments[3],
}


@kernel
def keep_inside(values: Array, inside: Array, starts: Array) -> tuple[Array, Array]:
    """Return the values that are inside, and where each image starts among them."""
    kept = np.empty(len(values) + 1, values.dtype)
    kept_starts = np.empty_like(starts)
    count = kept_starts[0] = np.uint64(0)
    for sample in range(len(starts) - 1):
        for index in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            # Always written, and kept only if inside: there is no branch.
            kept[count] = values[index]
            count += np.uint64(inside[index])
        kept_starts[sample + 1] = count
    return kept[: kept_starts[-1]], kept_starts


@kernel
def _count_nonzero(values: Array, starts: Array) -> Array:
    counts = np.empty(len(starts) - 1)
    for sample in range(len(counts)):
        image, count = values[starts[sample] : starts[sample + 1]], 0
        for index in range(len(image)):
            count += image[index] != 0
        counts[sample] = count
    return counts


@summing_kernel
def _moments(values: Array, starts: Array) -> Array:
    moments = np.empty((4, len(starts) - 1))
    for sample in range(len(starts) - 1):
        image = values[starts[sample] : starts[sample + 1]]
        total, varies = 0.0, False
        for index in range(len(image)):
            total += image[index]
            varies |= image[index] != image[0]
        # Rounding in the sum must not give a constant image a spread.
        mean = total / len(image) if varies else np.float64(image[0])
        second = third = fourth = 0.0
        for index in range(len(image)):
            deviation = image[index] - mean
            square = deviation * deviation
            second += square
            third += square * deviation
            fourth += square * square
        moments[0, sample] = mean
        moments[1, sample] = second / len(image)
        moments[2, sample] = third / len(image)
        moments[3, sample] = fourth / len(image)
    return moments


@summing_kernel
def _mean_distances(
    values: Array, starts: Array, centres: Array, lows: Array, highs: Array
) -> Array:
    """Return the mean of |x - centre| over the values from low to high."""
    distances = np.empty(len(centres))
    for sample in range(len(centres)):
        image = values[starts[sample] : starts[sample + 1]]
        centre, low, high = centres[sample], lows[sample], highs[sample]
        total, count = 0.0, 0
        for index in range(len(image)):
            value = np.float64(image[index])
            within = (value >= low) & (value <= high)
            total += abs(value - centre) if within else 0.0
            count += int(within)
        distances[sample] = total / count
    return distances


@kernel
def _counted_quantiles(
    values: Array, starts: Array, lows: Array, highs: Array, shares: Array
) -> Array:
    """Return `quantiles` of integers at rising shares, from a count of each value."""
    result = np.empty((len(lows), len(shares)))
    counts = np.empty(np.iinfo(values.dtype).max + 1, np.int64)
    for sample in range(len(lows)):
        image = values[starts[sample] : starts[sample + 1]]
        value = int(lows[sample])
        counts[value : int(highs[sample]) + 1] = 0
        for index in range(len(image)):
            counts[image[index]] += 1
        reached = counts[value]
        for which in range(len(shares)):
            while reached < len(image) * shares[which]:
                value += 1
                reached += counts[np.uint64(value)]
            result[sample, which] = value
    return result
