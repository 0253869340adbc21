"""A quick test of every way to fill a subset's last three places.

With many classes the bounds are weak, and nearly all of the work lies in those places.
For the Mahalanobis and Wilks criteria, whether a triple beats the best subset is the
sign of a polynomial in the entries of two matrices: W, and X, which is B or T. The test
only rules nodes out. Where it cannot, the tree search goes on and finds the triple.
"""

import math
from typing import NamedTuple

import numpy as np

from sktexture._core.jit import lane_kernel
from sktexture._core.types import Array
from sktexture.feature_selection._elimination import Elimination
from sktexture.feature_selection._lanes import (
    LANES,
    aligned_zeros,
    load,
    pick,
    repeat,
    store,
    where_above,
)

W, X = 0, 1
POSITIONS = np.arange(LANES, dtype=np.float64)


class Triples(NamedTuple):
    """Room for the test, with the free features packed side by side."""

    features: Array
    vectors: Array  # (row, feature): factor rows or offsets, while they are multiplied
    matrices: Array  # (W or X, feature, feature): the lower triangle, in whole lanes
    diagonals: Array  # (W or X, feature)
    slopes: Array  # (W or X, feature): the update that regresses out the first of three
    pivots: Array  # (W or X, feature): the diagonals after that update


def make_triples(kept: Elimination) -> Triples:
    """Return the room that a search on these covariances needs."""
    width = kept.rows.shape[2]
    return Triples(
        np.zeros(width + 1, np.intp),
        aligned_zeros(max(kept.factor.shape[2], kept.offsets.shape[2]), width),
        aligned_zeros(2, width, width),
        *aligned_zeros(3, 2, width),
    )


@lane_kernel
def _pack(kept: Elimination, level: int, part: int, room: Triples, n_free: int) -> None:
    """Write what the kept features leave of W or X over the free features."""
    features, vectors, matrices, diagonals, _, _ = room
    # W is the last covariance and T the one before. B comes as offsets instead.
    matrix = len(kept.rows) - 1 - part
    is_covariance = matrix >= 0
    n_vectors = level if is_covariance else kept.offsets.shape[2]
    for i in range(n_free):
        feature = np.uintp(features[i])  # unsigned, to spare the check for wrap-around
        block, lane = feature // np.uintp(LANES), feature % np.uintp(LANES)
        for row in range(n_vectors):
            vectors[row, i] = (
                kept.factor[matrix, block, row, lane]
                if is_covariance
                else kept.offsets[level, 0, row, feature]
            )
        for j in range(i if is_covariance else 0):
            matrices[part, i, j] = kept.rows[matrix, feature, np.uintp(features[j])]
    for i in range(n_free):
        for start in range(0, i + 1, LANES):
            entries = repeat(0)
            for row in range(n_vectors):
                entries = entries + vectors[row, i] * load(vectors, (row, start))
            if is_covariance:
                entries = load(matrices, (part, i, start)) - entries
            diagonals[part, i] = pick(entries, i % LANES)
            # NaN fails every comparison, which rules out the lanes from i on.
            entries = where_above(i - start, load(POSITIONS, (0,)), entries, np.nan)
            store(matrices, (part, i, start), entries)
        if is_covariance:
            diagonals[part, i] = kept.pivots[level, matrix, features[i]]


@lane_kernel
def some_triple_gains(
    kept: Elimination, level: int, free: Array, needed: float, room: Triples
) -> bool:
    """Tell whether three of the level's free features can add more than `needed`."""
    features, _, matrices, diagonals, slopes, pivots = room
    is_wilks = len(kept.rows) == 2
    n_free = 0
    for feature in range(free.shape[1]):
        features[n_free] = feature
        n_free += free[level, feature] == 0
    for part in range(2):
        _pack(kept, level, part, room, n_free)

    needed_ratio = math.exp(needed) if is_wilks else 0.0
    excess = repeat(0)
    for first in range(2, n_free):
        # After the first feature, a pair must raise det T / det W by the factor
        # `limit`, or tr(W⁻¹B) by the amount `limit`.
        ratio = diagonals[X, first] / diagonals[W, first]
        limit = needed_ratio / ratio if is_wilks else needed - ratio
        w_scale = 1 / math.sqrt(diagonals[W, first])
        x_scale = 1 / math.sqrt(diagonals[X, first]) if is_wilks else w_scale
        for start in range(0, first, LANES):
            w_slope = load(matrices, (W, first, start)) * w_scale
            x_slope = load(matrices, (X, first, start)) * x_scale
            w_jj = load(diagonals, (W, start)) - w_slope * w_slope
            x_jj = load(diagonals, (X, start))
            if is_wilks:
                x_jj = x_jj - x_slope * x_slope
            else:  # B changes by rank two; the limit is folded into its diagonal
                x_slope = x_slope - w_slope * (ratio / 2)
                x_jj = x_jj - 2 * w_slope * x_slope - limit / 2 * w_jj
            store(slopes, (W, start), w_slope)
            store(slopes, (X, start), x_slope)
            store(pivots, (W, start), w_jj)
            store(pivots, (X, start), x_jj)
        for start in range(0, first - 1, LANES):
            w_slope, x_slope = load(slopes, (W, start)), load(slopes, (X, start))
            w_jj, x_jj = load(pivots, (W, start)), load(pivots, (X, start))
            for i in range(np.uintp(start + 1), np.uintp(first)):
                w_ii, x_ii = pivots[W, i], pivots[X, i]
                w_ij = load(matrices, (W, i, start)) - slopes[W, i] * w_slope
                x_ij = load(matrices, (X, i, start))
                if is_wilks:  # det T - limit det W
                    x_ij = x_ij - slopes[X, i] * x_slope
                    det_w = w_ii * w_jj - w_ij * w_ij
                    test = x_ii * x_jj - x_ij * x_ij - limit * det_w
                else:  # (tr(W⁻¹B) - limit) det W
                    x_ij = x_ij - slopes[W, i] * x_slope - slopes[X, i] * w_slope
                    test = x_ii * w_jj + w_ii * x_jj + w_ij * (limit * w_ij - 2 * x_ij)
                excess = where_above(test, excess, test, excess)
    total = 0.0
    for lane in range(LANES):
        total += pick(excess, lane)
    return total > 0
