"""The distance between two pictures, by the nearest match of each region."""

from typing import NamedTuple

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.threads import map_threads
from sktexture._core.types import Array

# Differences that one kernel call takes: about a twentieth of a second, for Ctrl-C.
_WORK_A_CALL = 1 << 29
_LANES = 8  # float32 values in a vector register


class Regions(NamedTuple):
    """The regions of many pictures; picture `i` has `starts[i]` to `starts[i + 1]`."""

    vectors: Array  # (regions, features)
    weights: Array  # (regions,), which add up to 1 within a picture
    starts: Array  # (pictures + 1,)


def distances(queries: Regions, known: Regions, n_threads: int) -> Array:
    """Return the distance of each query from each known picture; NaN if it is empty."""
    n_queries, n_known = len(queries.starts) - 1, len(known.starts) - 1
    table = np.full((n_queries, n_known), np.nan)
    # Among the known pictures themselves, one triangle of the table gives the other.
    mirrored = queries is known

    tasks = []
    for query, n_regions in enumerate(np.diff(queries.starts).tolist()):
        if n_regions > 0:
            stop = query + 1 if mirrored else n_known
            work = n_regions * known.vectors.size * n_threads
            step = max(1, n_known * _WORK_A_CALL // work)
            tasks += [(query, at, min(at + step, stop)) for at in range(0, stop, step)]

    def match(task: tuple[int, int, int]) -> None:
        query, first, stop = task
        own = np.arange(queries.starts[query], queries.starts[query + 1])
        # Repeats change no minimum, and spare the loops their slow, scalar ends.
        padded = np.resize(own, len(own) + -len(own) % _LANES)
        _match(
            np.ascontiguousarray(queries.vectors[padded].T),
            queries.weights[own],
            known.vectors,
            known.weights,
            known.starts[first : stop + 1],
            table[query, first:stop],
        )
        if mirrored:
            table[first:stop, query] = table[query, first:stop]

    list(map_threads(match, tasks, n_threads))
    return table


@kernel
def _match(
    features: Array,
    own_weights: Array,
    vectors: Array,
    weights: Array,
    starts: Array,
    out: Array,
) -> None:
    """Match one query, given as (features, regions), with several pictures.

    The inner loops run over the query's regions, and vectorize. Differences are taken
    directly: a matrix product would not give exactly 0 for equal regions.
    """
    n_own = features.shape[1]
    squares = np.empty(n_own, np.float32)
    own_nearest = np.empty(n_own, np.float32)
    # Floats from 0 up are ordered as their bits are, and only integer minima vectorize.
    square_bits, own_nearest_bits = squares.view(np.int32), own_nearest.view(np.int32)
    for picture in range(len(out)):
        own_nearest[:] = np.inf
        there, back = 0.0, 0.0
        for region in range(starts[picture], starts[picture + 1]):
            squares[:] = 0
            for feature in range(len(features)):
                value = vectors[region, feature]
                for own in range(n_own):
                    difference = features[feature, own] - value
                    squares[own] += difference * difference
            least = square_bits[0]
            for own in range(n_own):
                own_nearest_bits[own] = min(own_nearest_bits[own], square_bits[own])
                least = min(least, square_bits[own])
            back += weights[region] * np.sqrt(np.int32(least).view(np.float32))
        for own in range(len(own_weights)):
            there += own_weights[own] * np.sqrt(own_nearest[own])
        out[picture] = (there + back) / 2
