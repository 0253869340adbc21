"""Branch and bound on tr(W⁻¹B), by rank-one updates."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array


@kernel
def _eliminate(source: Array, last: int, target: Array) -> None:
    """Regress feature `last` out of those before it, in a pair of matrices."""
    for row in range(last):
        slope = source[0, last, row] / source[0, last, last]
        cross = source[1, last, row] - slope * source[1, last, last]
        cross /= source[0, last, last]
        for column in range(last):
            target[1, row, column] = (
                source[1, row, column]
                - slope * source[1, last, column]
                - cross * source[0, last, column]
            )
            target[0, row, column] = (
                source[0, row, column] - slope * source[0, last, column]
            )


@kernel
def _swap(pair: Array, first: int, last: int) -> None:
    for part in range(2):
        matrix = pair[part]
        for i in range(last + 1):
            matrix[first, i], matrix[last, i] = matrix[last, i], matrix[first, i]
        for i in range(last + 1):
            matrix[i, first], matrix[i, last] = matrix[i, last], matrix[i, first]


@kernel
def search(
    schur: Array, inverse: Array, free: Array, bound: Array, best: Array, max_nodes: int
) -> tuple[int, int]:
    """Write the best subset to `best`; return the nodes used and the open depth."""
    size = len(best)
    value, n_free = np.zeros(size), np.full(size, free.shape[1])
    kept = np.zeros(size, np.int64)
    best_value, depth, n_nodes = -np.inf, 0, 0
    while depth >= 0 and (n_nodes < max_nodes or best_value < 0):
        last = n_free[depth] - 1
        if last + 1 < size - depth or bound[depth] * (1 + 1e-5) < best_value:
            depth -= 1
            continue
        n_nodes += 1
        here, opposite = schur[depth], inverse[depth]
        if depth == size - 1:
            for feature in range(last + 1):
                gain = here[1, feature, feature] / here[0, feature, feature]
                if value[depth] + gain > best_value:
                    best_value, kept[depth] = value[depth] + gain, free[depth, feature]
                    for place in range(size):
                        best[place] = kept[place]
            depth -= 1
            continue
        loss, pivot = -np.inf, 0
        for feature in range(last + 1):
            ratio = opposite[1, feature, feature] / opposite[0, feature, feature]
            if ratio > loss:
                loss, pivot = ratio, feature
        _swap(here, pivot, last)
        _swap(opposite, pivot, last)
        kept[depth], free[depth, pivot] = free[depth, pivot], free[depth, last]
        _eliminate(here, last, schur[depth + 1])
        for row in range(last):
            free[depth + 1, row] = free[depth, row]
            for part in range(2):
                for column in range(last):
                    inverse[depth + 1, part, row, column] = opposite[part, row, column]
        value[depth + 1] = value[depth] + here[1, last, last] / here[0, last, last]
        bound[depth + 1] = bound[depth]
        _eliminate(opposite, last, opposite)
        bound[depth] -= loss
        n_free[depth] = n_free[depth + 1] = last
        depth += 1
    return n_nodes, depth
