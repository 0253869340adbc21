"""The change in a criterion as features come and go, by Cholesky elimination.

Once some features are regressed out of a covariance A and an offset d, adding feature j
raises dᵀA⁻¹d by dⱼ² / Aⱼⱼ and multiplies det A by the pivot Aⱼⱼ. With -A⁻¹ for A and
A⁻¹d for d, the same step removes feature j. So one kernel does both.
"""

import math
from typing import NamedTuple

import numpy as np

from sktexture._core.jit import lane_kernel
from sktexture._core.types import Array
from sktexture.feature_selection._criteria import Weights
from sktexture.feature_selection._lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    load,
    pad,
    pick,
    repeat,
    split_exponent,
    store,
    where_above,
)


class Elimination(NamedTuple):
    """Covariances, and what is left of them as features are regressed out.

    Each step adds a row to `factor`. A slot holds the state after some step, so that a
    search can come back to it.
    """

    rows: Array  # (covariance, row, feature): never changed
    factor: Array  # (covariance, feature // LANES, step, feature % LANES)
    pivots: Array  # (slot, covariance, feature)
    offsets: Array  # (slot, term, offset, feature)
    terms: Array  # (slot, term): the value of each
    values: Array  # (slot, feature): the criterion after one more step


def start_elimination(
    rows: Array,
    pivots: Array,
    offsets: Array,
    n_steps: int,
    n_slots: int,
    spare: int = 0,
) -> Elimination:
    """Put the state before any step in slot 0, with `spare` columns of zeros."""
    n_covariances, n_rows, n_features = rows.shape
    width = pad(n_features + spare)
    state = Elimination(
        aligned_zeros(n_covariances, n_rows, width),
        aligned_zeros(n_covariances, width // LANES, n_steps, LANES),
        aligned_zeros(n_slots, n_covariances, width),
        aligned_zeros(n_slots, *offsets.shape[:2], width),
        np.zeros((n_slots, len(offsets))),
        aligned_zeros(n_slots, width),
    )
    state.rows[..., :n_features] = rows
    state.pivots[0, :, :n_features] = pivots
    state.offsets[0, ..., :n_features] = offsets
    return state


def count_step_cost(
    n_covariances: int, offsets: Array, weights: Weights, width: int, n_earlier: int
) -> int:
    """Return how many nodes a step counts as, so that a node is about equal work."""
    n_terms, n_offsets, _ = offsets.shape
    per_term = 2 * n_offsets + 12 * (bool(weights.log_weight) + weights.saturates)
    per_block = n_covariances * (n_earlier + 4) + n_terms * per_term
    return max(1, int(per_block * pad(width)) // 2400)


@lane_kernel
def _log(positive: Lanes) -> Lanes:
    """Return the natural logarithm, by the series of 2 artanh((m - 1) / (m + 1))."""
    mantissa, exponent = split_exponent(positive)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = repeat(0)
    for power in range(17, 0, -2):
        series = series * (ratio * ratio) + 2 / power
    return ratio * series + exponent * math.log(2)


@lane_kernel
def _saturate(distance: Lanes) -> Lanes:
    """Return 2 (1 - exp(-distance)), by a series at 1 / 256 of it and 8 doublings."""
    small = where_above(distance, 40, 40, distance) * (1 / 256)
    share = repeat(0)
    for power in range(10, 0, -1):
        share = (1 - share) * (small * (1 / power))
    for _ in range(8):
        share = share * (2 - share)
    return 2 * share


@lane_kernel
def _term_after_step(
    state: Elimination, weights: Weights, slot: int, term: int, start: int
) -> Lanes:
    """Return what a term would be after a step on each of eight features."""
    pivot = load(state.pivots, (slot, term, start))
    # A negative pivot removes its feature, which refunds the cost.
    change = where_above(pivot, 0, -weights.cost, weights.cost)
    if state.offsets.shape[2]:
        squares = repeat(0)
        for number in range(state.offsets.shape[2]):
            offset = load(state.offsets, (slot, term, number, start))
            squares = squares + offset * offset
        change = change + squares / pivot
    if weights.log_weight:
        first = load(state.pivots, (slot, weights.references[term, 0], start))
        second = load(state.pivots, (slot, weights.references[term, 1], start))
        change = change + weights.log_weight * _log(pivot * pivot / (first * second))
    return state.terms[slot, term] + change


@lane_kernel
def update_values(state: Elimination, weights: Weights, slot: int) -> None:
    """Fill the slot's `values`. Those of features already eliminated mean nothing."""
    n_terms = state.terms.shape[1]
    for start in range(0, state.values.shape[1], LANES):
        total = repeat(0)
        for term in range(n_terms):
            value = _term_after_step(state, weights, slot, term, start)
            total = total + (_saturate(value) if weights.saturates else value)
        store(state.values, (slot, start), total * (1 / n_terms))


@lane_kernel
def eliminate(
    state: Elimination,
    weights: Weights,
    feature: int,
    row: int,
    step: int,
    source: int,
    target: int,
) -> None:
    """Regress out a feature, whose covariances are in `row`, from one slot to another.

    Only this feature's row of what is left is ever formed, from the earlier steps.
    """
    rows, factor, pivots, offsets, terms, _ = state
    home, lane = feature // LANES, feature % LANES
    n_blocks = factor.shape[1]
    for term in range(terms.shape[1]):
        after = _term_after_step(state, weights, source, term, home * LANES)
        terms[target, term] = pick(after, lane)
    for matrix in range(len(rows)):
        pivot = pivots[source, matrix, feature]
        sign, scale = math.copysign(1.0, pivot), 1 / math.sqrt(abs(pivot))
        for block in range(n_blocks):
            explained = repeat(0)
            for earlier in range(step):
                column = load(factor, (matrix, block, earlier, 0))
                explained = explained + factor[matrix, home, earlier, lane] * column
            start = block * LANES
            column = (load(rows, (matrix, row, start)) - sign * explained) * scale
            store(factor, (matrix, block, step, 0), column)
            left = load(pivots, (source, matrix, start)) - sign * column * column
            store(pivots, (target, matrix, start), left)
        for number in range(offsets.shape[2] if matrix < terms.shape[1] else 0):
            slope = offsets[source, matrix, number, feature] * sign * scale
            for block in range(n_blocks):
                offset = load(offsets, (source, matrix, number, block * LANES))
                offset = offset - slope * load(factor, (matrix, block, step, 0))
                store(offsets, (target, matrix, number, block * LANES), offset)


@lane_kernel
def eliminate_subset(
    state: Elimination, weights: Weights, subset: Array, n_features: int
) -> float:
    """Regress out a subset, whose rows are all that `state` holds; return its value.

    The spare columns get an identity matrix, which elimination turns into the subset's
    own -A⁻¹. So `values` then holds the criterion with each other feature added and,
    in the spare columns, with each member removed.
    """
    value, slot = 0.0, len(state.terms) - 1
    for step in range(len(subset)):
        for matrix in range(len(state.rows)):
            state.rows[matrix, step, n_features + step] = 1
        if step == len(subset) - 1:
            update_values(state, weights, slot)
            value = state.values[slot, subset[step]]
        eliminate(state, weights, subset[step], step, step, slot, slot)
    update_values(state, weights, slot)
    return value
