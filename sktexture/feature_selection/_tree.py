"""Branch and bound for the built-in criteria.

A node has kept features and free ones, and the criterion of both together bounds all
subsets below it. The search branches on the free feature whose loss would hurt most:
first it keeps that feature, and then drops it if the bound still beats the best subset.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sktexture._core.jit import lane_kernel
from sktexture._core.types import Array
from sktexture.feature_selection._criteria import Weights
from sktexture.feature_selection._elimination import (
    Elimination,
    count_step_cost,
    eliminate,
    eliminate_subset,
    start_elimination,
    update_values,
)
from sktexture.feature_selection._lanes import (
    LANES,
    aligned_zeros,
    load,
    pad,
    pick,
    repeat,
    store,
    where_above,
)
from sktexture.feature_selection._protocol import TIE, Subset
from sktexture.feature_selection._triples import (
    Triples,
    make_triples,
    some_triple_gains,
)

# Testing all triples is quicker than branching, unless the bound will fall to the best
# value before about this share of the free features is dropped.
FEW_DROPS = 0.07


class Path(NamedTuple):
    """The nodes from the root to the current one. Level i has i kept features."""

    free: Array  # (level, feature): 0 for a free feature, and NaN for any other
    branch: Array  # the feature that the next level keeps, or -1 before it is chosen
    bound: Array  # on all that is still to be searched at the level
    n_dropped: Array
    slot: Array  # of the elimination that has dropped those features
    n_required: int
    step_cost: int
    tests_triples: bool


class EliminationTree:
    """The search among some features, given their covariances and offsets."""

    def __init__(
        self,
        features: Sequence[int],
        covariances: Array,
        offsets: Array,
        weights: Weights,
        size: int,
        n_required: int,
    ) -> None:
        self.features, self.weights, self.level = np.array(features), weights, 0
        width = len(features)
        variances = covariances.diagonal(0, 1, 2)
        self.dropped, bound = _start_dropping(covariances, offsets, weights, size)
        self.kept = start_elimination(covariances, variances, offsets, size, size)
        formula, n_earlier = (
            (len(covariances), offsets, weights),
            max(size, width - size) // 3,
        )
        self.triples = make_triples(self.kept)
        self.path = Path(
            free=aligned_zeros(size, pad(width)),
            branch=np.full(size, -1, np.intp),
            bound=np.full(size, bound),
            n_dropped=np.zeros(size, np.intp),
            slot=np.zeros(size, np.intp),
            n_required=n_required,
            step_cost=count_step_cost(*formula, width, n_earlier),
            tests_triples=len(offsets) == 1 and len(covariances) <= 2,
        )
        self.path.free[0, width:] = np.nan

    def advance(self, best: Subset, budget: int) -> tuple[Subset, int]:
        """Search on for a subset above `best`; return the better, and the cost."""
        winner = np.empty_like(self.path.branch)
        state = self.kept, self.dropped, self.weights, self.path, self.triples
        self.level, value, spent = _advance(
            *state, self.level, winner, best.value, budget
        )
        if value > best.value:
            best = Subset(tuple(sorted(self.features[winner].tolist())), value)
        return best, spent

    def open_bounds(self) -> list[float]:
        """Return a bound on each part that is still to be searched."""
        return list(self.path.bound[: self.level + 1].tolist())


def _start_dropping(
    covariances: Array, offsets: Array, weights: Weights, size: int
) -> tuple[Elimination, float]:
    """Return the elimination that removes features from the full set, and its bound."""
    width, variances = covariances.shape[1], covariances.diagonal(0, 1, 2)
    negated_inverse, solved, terms, value = _invert(covariances, offsets, weights)
    pivots = negated_inverse.diagonal(0, 1, 2)
    dropped = start_elimination(negated_inverse, pivots, solved, width - size, size)
    # Rounding may still lower a term by its size times the condition number times the
    # machine's precision. Each starts higher by several times that, so bounds hold.
    condition = np.max(variances.sum(axis=1) * -pivots.sum(axis=1))
    magnitude = np.abs(terms) + weights.cost * width + 4 * weights.log_weight
    slack = 8 * np.finfo(float).eps * condition * magnitude
    dropped.terms[0] = terms + slack
    update_values(dropped, weights, 0)
    return dropped, value + 2 * slack.mean()


def _invert(
    covariances: Array, offsets: Array, weights: Weights
) -> tuple[Array, Array, Array, float]:
    """Return -A⁻¹ and A⁻¹d, and the full set's terms and value."""
    n_covariances, width, _ = covariances.shape
    variances = covariances.diagonal(0, 1, 2)
    full = start_elimination(covariances, variances, offsets, width, 1, spare=width)
    value = eliminate_subset(full, weights, np.arange(width), width)
    spare = slice(width, 2 * width)
    factor, solved, terms = full.factor, full.offsets[0, ..., spare], full.terms[0]
    del full  # its rows are as large as the factor
    # An inverse made from the Cholesky factor has errors that stay in proportion along
    # every direction. Those of a general inverse would swamp the bounds.
    factor = factor.swapaxes(1, 2).reshape(n_covariances, width, -1)[..., spare]
    return -(factor.swapaxes(1, 2) @ factor), solved, terms, value


@lane_kernel
def _find_extreme(
    values: Array, slot: int, sign: float, free: Array, level: int
) -> int:
    """Return the level's free feature whose value, times the sign, is largest."""
    largest, starts = repeat(-np.inf), repeat(0)
    for start in range(0, free.shape[1], LANES):
        value = sign * load(values, (slot, start)) + load(free, (level, start))
        starts = where_above(value, largest, start, starts)
        largest = where_above(value, largest, value, largest)
    top, winner = -np.inf, 0
    for lane in range(LANES):
        if pick(largest, lane) > top:
            top, winner = pick(largest, lane), lane
    return int(pick(starts, winner)) + winner


@lane_kernel
def _advance(
    kept: Elimination,
    dropped: Elimination,
    weights: Weights,
    path: Path,
    triples: Triples,
    level: int,
    winner: Array,
    best_value: float,
    budget: int,
) -> tuple[int, float, int]:
    """Search on from `level`; return the level reached, the best value and the cost."""
    free, branch, bound, n_dropped, slot, n_required, step_cost, tests_triples = path
    size, n_features = len(winner), kept.rows.shape[1]
    spent = 0
    while level >= 0:
        goal = best_value + TIE * abs(best_value)
        if bound[level] <= goal:
            level -= 1
            continue
        if spent + step_cost > budget:
            break
        spent += step_cost
        places, n_free = size - level, n_features - level - n_dropped[level]

        if branch[level] >= 0:  # every subset with this feature is done, so drop it
            feature, step = branch[level], n_dropped[level]
            eliminate(dropped, weights, feature, feature, step, slot[level], level)
            update_values(dropped, weights, level)
            slot[level], n_dropped[level], branch[level] = level, step + 1, -1
            continue

        if places == 1:
            update_values(kept, weights, level)
            branch[level] = _find_extreme(kept.values, level, 1.0, free, level)
            if kept.values[level, branch[level]] > goal:
                best_value = kept.values[level, branch[level]]
                for place in range(size):
                    winner[place] = branch[place]
            level -= 1
            continue

        feature, without = level, -np.inf
        if level >= n_required:
            feature = _find_extreme(dropped.values, slot[level], -1.0, free, level)
            if n_free > places:
                without = dropped.values[slot[level], feature]

        margin, loss = bound[level] - goal, bound[level] - without
        if tests_triples and places == 3 and margin > loss * n_free * FEW_DROPS:
            cost = n_free**2 * (n_free + 36) // 4500
            if spent + cost <= budget:
                spent += cost
                needed = goal - kept.terms[level, 0]
                if not some_triple_gains(kept, level, free, needed, triples):
                    level -= 1
                    continue

        eliminate(kept, weights, feature, feature, level, level, level + 1)
        free[level, feature] = np.nan
        for start in range(0, n_features, LANES):
            store(free, (level + 1, start), load(free, (level, start)))
        n_dropped[level + 1], slot[level + 1] = n_dropped[level], slot[level]
        branch[level], branch[level + 1] = feature, -1
        bound[level], bound[level + 1] = without, bound[level]
        level += 1
    return level, best_value, spent
