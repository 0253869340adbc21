"""Order statistics and means of many images, which lie end to end."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.ordering import greater, lesser
from sktexture._core.types import Array

_MOST_BUCKETS = 4096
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


@kernel
def quantiles(
    values: Array, starts: Array, lows: Array, highs: Array, shares: Array
) -> Array:
    """Return each image's smallest values whose cumulative share reaches `shares`.

    This is numpy's "inverted_cdf", skipping NaN. `lows` and `highs` need only roughly
    bound each image. A histogram finds the bucket that holds each wanted rank, so that
    only a few values are ever ordered.
    """
    result = np.empty((len(lows), len(shares)))
    largest = 0
    for sample in range(len(lows)):
        largest = max(largest, starts[sample + 1] - starts[sample])
    buckets = np.empty(largest, np.uint16)
    ordered = np.empty(largest, values.dtype)
    kept = np.empty(largest, np.uint64)
    first_ranks = np.empty(_MOST_BUCKETS + 2, np.int64)
    cursors = np.empty(_MOST_BUCKETS + 1, np.int64)
    wanted = np.empty((len(shares), 2), np.int64)

    for sample in range(len(lows)):
        image = values[starts[sample] : starts[sample + 1]]
        n_buckets = min(len(image) // 16 + 1, _MOST_BUCKETS)
        _assign_buckets(image, lows[sample], highs[sample], n_buckets, buckets)
        for bucket in range(n_buckets + 1):
            cursors[bucket] = 0
        for index in range(len(image)):
            cursors[buckets[index]] += 1
        first_ranks[0] = 0
        for bucket in range(n_buckets + 1):
            first_ranks[bucket + 1] = first_ranks[bucket] + cursors[bucket]
            cursors[bucket] = -1
        count = first_ranks[n_buckets]

        for which in range(len(shares)):
            rank = max(0, int(np.ceil(count * shares[which] - 1)))
            bucket = 0
            while first_ranks[bucket + 1] <= rank:
                bucket += 1
            wanted[which, 0], wanted[which, 1] = rank, bucket
            cursors[bucket] = first_ranks[bucket]

        # A counting sort of the wanted buckets alone.
        n_kept = np.uint64(0)
        for index in range(len(image)):
            # Always written, and kept only if wanted: there is no branch.
            kept[n_kept] = index
            n_kept += np.uint64(cursors[buckets[index]] >= 0)
        for index in kept[:n_kept]:
            ordered[cursors[buckets[index]]] = image[index]
            cursors[buckets[index]] += 1
        for which in range(len(shares)):
            rank, bucket = wanted[which, 0], wanted[which, 1]
            result[sample, which] = _select(
                ordered, rank, first_ranks[bucket], first_ranks[bucket + 1] - 1
            )
    return result


@kernel
def _assign_buckets(
    image: Array, low: float, high: float, n_buckets: int, buckets: Array
) -> None:
    """Spread the values over `n_buckets` in order; NaN goes into one more."""
    scale = n_buckets / (high - low) if high > low else 0.0
    last = n_buckets - 1.0
    for index in range(len(image)):
        position = (image[index] - low) * scale
        position = position if position > 0.0 else 0.0
        position = position if position < last else last
        buckets[index] = np.int32(last + 1.0 if np.isnan(image[index]) else position)


@kernel
def _select(values: Array, rank: int, left: int, right: int) -> float:
    """Return what sorting `values[left : right + 1]` would put at `rank` (Hoare)."""
    part, differs = values[left : right + 1], False
    for index in range(len(part)):
        differs |= part[index] != part[0]
    if not differs:  # as is usual for whole numbers that are stored as floats
        return float(part[0])
    while left < right:
        pivot = values[(left + right) // 2]
        up, down = left, right
        while up <= down:
            while values[up] < pivot:
                up += 1
            while values[down] > pivot:
                down -= 1
            if up <= down:
                values[up], values[down] = values[down], values[up]
                up += 1
                down -= 1
        if down < rank:
            left = up
        if rank < up:
            right = down
    return float(values[rank])
