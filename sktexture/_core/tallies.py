"""How often each whole number occurs in each ROI."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.threads import map_spans
from sktexture._core.types import Array


class Tallies(NamedTuple):
    """Each ROI's different values, in rising order, and how often they occur."""

    values: Array
    counts: Array
    starts: Array


def count_values(
    values: Array, inside: Array | None, starts: Array, top: int, n_threads: int
) -> Tallies:
    """Count each ROI's values, which are whole numbers from 0 to `top`."""
    parts = map_spans(partial(_count, values, inside, top), starts, n_threads)
    if len(parts) == 1:
        return Tallies(*parts[0])
    # End to end, the parts' tallies still run from sample to sample.
    found, counts, part_starts = zip(*parts, strict=True)
    joined = np.concatenate(found).astype(np.uint16), np.concatenate(counts)
    return Tallies(*_count(*joined, top, np.sum(part_starts, axis=0)))


@kernel
def count_buckets(buckets: Array, counts: Array) -> Array:
    """Return `counts`, filled with the number of values in each bucket."""
    for bucket in range(len(counts)):
        counts[bucket] = 0
    for index in range(len(buckets)):
        counts[buckets[index]] += 1
    return counts


@kernel
def _count(
    values: Array, weights: Array | None, top: int, starts: Array
) -> tuple[Array, Array, Array]:
    room = min(len(values), (top + 1) * (len(starts) - 1)) + 1
    found, counts = np.empty(room), np.empty(room, np.int64)
    found_starts = np.zeros(len(starts), np.int64)
    # Neighbours often share a value, and then each count waits for the last. So they
    # take turns among four copies of the counts.
    # The spare cells keep the copies from competing for the same lines of cache.
    copies = np.zeros((4, top + 9), np.int64)
    n_found = np.uint64(0)
    for sample in range(len(starts) - 1):
        rounds, rest = divmod(starts[sample + 1] - starts[sample], 4)
        for turn in range(rounds):
            for copy in range(4):
                index = np.uint64(starts[sample] + 4 * turn + copy)
                copies[copy, values[index]] += 1 if weights is None else weights[index]
        for last in range(starts[sample + 1] - rest, starts[sample + 1]):
            copies[0, values[last]] += 1 if weights is None else weights[last]

        for value in range(top + 1):
            count = 0
            for copy in range(4):
                count += copies[copy, value]
                copies[copy, value] = 0
            # Always written, and kept only if it occurs: there is no branch.
            found[n_found], counts[n_found] = value, count
            n_found += np.uint64(count > 0)
        found_starts[sample + 1] = n_found
    return found[:n_found], counts[:n_found], found_starts
