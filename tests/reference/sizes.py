"""Runs, zones and dependence as lists of (level, size); level 0 is outside."""

from collections import Counter
from itertools import product

import numpy as np


def half_of_the_steps(ndim, in_plane=False):
    steps = [step for step in product((-1, 0, 1), repeat=ndim) if step > (0,) * ndim]
    return [step for step in steps if not (in_plane and step[0])]


def level_at(levels, position):
    inside = all(0 <= at < n for at, n in zip(position, levels.shape, strict=True))
    return levels[tuple(position)] if inside else 0


def runs(levels, step):
    items = []
    for start in np.argwhere(levels):
        level = level_at(levels, start)
        if level_at(levels, start - step) != level:
            length = 1
            while level_at(levels, start + np.multiply(length, step)) == level:
                length += 1
            items.append((level, length))
    return items


def features(items, n_pixels):
    """Return IBSI's 16 features in order, and then the energy."""
    if not items:
        return np.full(17, np.nan)
    level, size = np.array(items, float).T
    n = len(items)
    shares = np.array(list(Counter(items).values())) / n
    by_level = sum(count**2 for count in Counter(level).values())
    by_size = sum(count**2 for count in Counter(size).values())
    emphases = [size**-2, size**2, level**-2, level**2]
    emphases += [one * other for one in emphases[:2] for other in emphases[2:]]
    return np.array(
        [
            *np.mean(emphases, axis=1),
            by_level / n,
            by_level / n**2,
            by_size / n,
            by_size / n**2,
            n / n_pixels,
            level.var(),
            size.var(),
            -(shares * np.log2(shares)).sum(),
            (shares**2).sum(),
        ]
    )


def run_features(levels, steps):
    items = [item for step in steps for item in runs(levels, step)]
    return features(items, np.count_nonzero(levels) * len(steps))
