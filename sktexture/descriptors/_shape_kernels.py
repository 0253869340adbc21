"""Sums over shapes held as runs: (row, first column, column after the last)."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.descriptors._silhouette import column_span


@kernel
def second_moments(runs: Array, firsts: Array, centres: Array) -> Array:
    """Return each shape's μ20, μ11 and μ02, in pixels."""
    moments = np.empty((3, len(centres)))
    for sample in range(len(centres)):
        mu20, mu11, mu02 = 0.0, 0.0, 0.0
        for run in range(firsts[sample], firsts[sample + 1]):
            length = float(runs[run, 2] - runs[run, 1])
            y = runs[run, 0] - centres[sample, 0]
            x = runs[run, 1] + (length - 1) / 2 - centres[sample, 1]  # of its middle
            mu20 += length * y * y
            mu11 += length * y * x
            mu02 += length * (x * x + (length * length - 1) / 12)
        moments[0, sample], moments[1, sample], moments[2, sample] = mu20, mu11, mu02
    return moments


@kernel
def count_contacts(runs: Array, firsts: Array) -> Array:
    """Count what joins each row of a shape to the next.

    Return the pairs of its pixels that are one above the other, the pairs that touch
    at a corner, and the pairs of its runs that touch in either way.
    """
    counts = np.empty((3, len(firsts) - 1))
    for sample in range(len(firsts) - 1):
        upright, diagonal, touching = 0, 0, 0
        earliest = firsts[sample]  # no run before it can touch this one, or a later one
        for run in range(firsts[sample], firsts[sample + 1]):
            row, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
            while runs[earliest, 0] < row - 1 or (
                runs[earliest, 0] < row and runs[earliest, 2] < start
            ):
                earliest += 1
            above = earliest
            while runs[above, 0] < row and runs[above, 1] <= stop:
                left, right = runs[above, 1], runs[above, 2]
                upright += min(stop, right) - max(start, left)
                diagonal += max(0, min(stop, right + 1) - max(start, left + 1))
                diagonal += max(0, min(stop, right - 1) - max(start, left - 1))
                touching += 1
                above += 1
        counts[0, sample], counts[1, sample] = upright, diagonal
        counts[2, sample] = touching
    return counts


@kernel
def count_enclosing(runs: Array, firsts: Array) -> Array:
    """Return the pixels in each shape's bounding box, and in its convex hull.

    As in scikit-image, the hull is that of the midpoints of the pixels' edges, and
    holds the pixels whose centres lie in it or on it.
    """
    counts = np.zeros((2, len(firsts) - 1))
    for sample in range(len(firsts) - 1):
        own = runs[firsts[sample] : firsts[sample + 1]]
        if len(own) == 0:
            continue
        left, right = column_span(own)
        height = own[-1, 0] - own[0, 0] + 1
        counts[0, sample] = height * (right - left)
        # In mirror image, the right side is a left side.
        counts[1, sample] = height - _sum_left_side(own, 1) - _sum_left_side(own, -1)
    return counts


@kernel
def _sum_left_side(runs: Array, mirror: int) -> int:
    """Return the sum, over a shape's rows, of the first column in its convex hull."""
    # Andrew's monotone chain, in half pixels so that everything is a whole number.
    height = runs[-1, 0] - runs[0, 0] + 1
    ys, xs = np.empty(2 * height + 1, np.int64), np.empty(2 * height + 1, np.int64)
    n_corners = 0
    for run in range(len(runs)):
        row, beside = runs[run, 0], run - mirror
        if 0 <= beside < len(runs) and runs[beside, 0] == row:
            continue  # not the outermost run of its row
        column = runs[run, 1] if mirror == 1 else 1 - runs[run, 2]
        for down in range(-1, 2):  # the pixel's top, left and bottom edge
            y, x = 2 * row + down, 2 * column - (down == 0)
            if n_corners and ys[n_corners - 1] == y:
                x = min(x, xs[n_corners - 1])
                n_corners -= 1
            while n_corners > 1:
                y0, x0 = ys[n_corners - 2], xs[n_corners - 2]
                y1, x1 = ys[n_corners - 1], xs[n_corners - 1]
                if (x1 - x0) * (y - y0) < (x - x0) * (y1 - y0):
                    break
                n_corners -= 1
            ys[n_corners], xs[n_corners] = y, x
            n_corners += 1

    total, edge = 0, 0
    for row in range(runs[0, 0], runs[-1, 0] + 1):
        while ys[edge + 1] < 2 * row:
            edge += 1
        rise, shift = ys[edge + 1] - ys[edge], xs[edge + 1] - xs[edge]
        crossing = (xs[edge] * rise + shift * (2 * row - ys[edge])) / (2 * rise)
        total += int(np.ceil(crossing))
    return total
