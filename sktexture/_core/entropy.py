"""Entropy of counts, with no logarithm per bin."""

import math

import numpy as np
from scipy.special import xlogy

from sktexture._core.jit import kernel, summing_kernel
from sktexture._core.types import Array

_TABLE_SIZE = 8192
_N_LOG_N = xlogy(np.arange(_TABLE_SIZE), np.arange(_TABLE_SIZE)) / math.log(2)


@kernel
def n_log_n(count: int | np.int64) -> float:
    """Return count * log2(count)."""
    if count < _TABLE_SIZE:
        return float(_N_LOG_N[np.uint64(count)])
    return count * math.log2(count)


@summing_kernel
def sum_n_log_n(counts: Array, bound: int) -> float:
    """Return Σ n log2 n over counts, none of which exceeds `bound`."""
    total = 0.0
    if bound < _TABLE_SIZE:  # then the loop has no logarithm, and no branch
        for index in range(len(counts)):
            total += _N_LOG_N[np.uint64(counts[index])]
    else:
        for index in range(len(counts)):
            total += n_log_n(np.int64(counts[index]))
    return total


@kernel
def entropy_from_sum(information: float, total: int) -> float:
    """Return the entropy in bits of counts n, given Σ n log2 n and Σ n."""
    return max(0.0, (n_log_n(total) - information) / total)


@kernel
def entropy(counts: Array, total: int) -> float:
    """Return the entropy in bits of a histogram whose counts add up to `total`."""
    return entropy_from_sum(sum_n_log_n(counts, total), total)
