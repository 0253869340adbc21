"""Sets of pixels as runs along the rows, so that kernels skip what lies outside.

A table of runs has the columns row, start and stop, and is in raster order.
"""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.images._batch import starts_of


def runs_by_label(labels: Array) -> tuple[Array, Array]:
    """Return the runs of labels 1, 2, ... in turn, and where each label's begin."""
    width = labels.shape[1]
    changes = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=changes[:, 1:])
    firsts = np.flatnonzero(changes)
    lengths = np.diff(firsts, append=labels.size)
    rows, starts = np.divmod(firsts, width)
    owners = labels[rows, starts]
    counts = np.bincount(owners)
    order = np.argsort(owners, kind="stable")[counts[0] :]
    runs = np.stack([rows, starts, starts + lengths], axis=1)
    return runs[order], starts_of(counts[1:])


@kernel
def box_of(runs: Array) -> tuple[int, int, int, int]:
    """Return the top, left, height and width of the box around some runs."""
    left, right = runs[0, 1], runs[0, 2]
    for run in range(len(runs)):
        left, right = min(left, runs[run, 1]), max(right, runs[run, 2])
    return runs[0, 0], left, runs[-1, 0] + 1 - runs[0, 0], right - left
