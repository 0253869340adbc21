"""Extremes and means of many images, which lie end to end."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.ordering import greater, lesser
from sktexture._core.types import Array

_BLOCK = 512


@kernel
def group_means(table: Array, starts: Array) -> Array:
    """Average the rows from each start to the next, column by column, skipping NaN."""
    means = np.empty((len(starts) - 1, table.shape[1]))
    for group in range(len(means)):
        for column in range(table.shape[1]):
            total, count = 0.0, 0
            for row in range(starts[group], starts[group + 1]):
                if not np.isnan(table[row, column]):
                    total += table[row, column]
                    count += 1
            means[group, column] = total / count
    return means


@kernel
def extremes(values: Array, inside: Array | None, starts: Array) -> tuple[Array, Array]:
    """Return each image's minimum and maximum inside, where there is no NaN."""
    lows, highs = np.empty(len(starts) - 1), np.empty(len(starts) - 1)
    for sample in range(len(lows)):
        first, stop = np.uint64(starts[sample]), np.uint64(starts[sample + 1])
        if inside is not None:
            while first < stop and not inside[first]:
                first += np.uint64(1)
        lows[sample] = highs[sample] = np.nan
        if first < stop:
            low = high = stand_in = values[first]
            for index in range(first, stop):
                value = values[index]
                if inside is not None:
                    value = value if inside[index] else stand_in
                low, high = lesser(low, value), greater(high, value)
            lows[sample], highs[sample] = low, high
    return lows, highs


@kernel
def all_whole(
    values: Array, inside: Array | None, starts: Array, scale: float, tolerance: float
) -> Array:
    """Say if `scale` makes whole numbers of each image's values inside."""
    whole = np.empty(len(starts) - 1, np.bool_)
    for sample in range(len(whole)):
        n_fractions = 0
        # In blocks: the count vectorizes, and most images of fractions stop at once.
        for first in range(starts[sample], starts[sample + 1], _BLOCK):
            stop = min(first + _BLOCK, starts[sample + 1])
            for index in range(np.uint64(first), np.uint64(stop)):
                scaled = scale * values[index]
                is_fraction = abs(scaled - np.rint(scaled)) > tolerance
                n_fractions += is_fraction & (True if inside is None else inside[index])
            if n_fractions:
                break
        whole[sample] = n_fractions == 0
    return whole
