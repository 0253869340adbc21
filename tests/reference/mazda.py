"""Gradient, autoregressive and Haar features, one pixel or block at a time."""

import numpy as np

from tests.reference.first_order import statistics


def _stencil(image, mask, centre, steps):
    """Return the values at the steps from a pixel, or None if any is outside."""
    places = [tuple(np.add(centre, step)) for step in steps]
    for place in places:
        if min(place) < 0 or any(np.greater_equal(place, mask.shape)):
            return None
    inside = mask[centre] and all(mask[place] for place in places)
    return np.array([image[place] for place in places], float) if inside else None


def gradient_magnitudes(levels, mask):
    axes = np.eye(levels.ndim, dtype=int)
    magnitudes = []
    for centre in np.ndindex(levels.shape):
        values = _stencil(levels, mask, centre, [*axes, *-axes])
        if values is not None:
            ahead, behind = values.reshape(2, -1)
            magnitudes.append(np.linalg.norm(ahead - behind))
    return magnitudes


def gradient(magnitudes):
    names = ["mean", "variance", "skewness", "kurtosis", "nonzero_share"]
    return [statistics(magnitudes)[name] if magnitudes else np.nan for name in names]


def autoregressive(image, mask):
    steps = [(0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 0)]
    found = [_stencil(image, mask, centre, steps) for centre in np.ndindex(mask.shape)]
    rows = np.array([row for row in found if row is not None])
    if len(rows) == 0:
        return [np.nan] * 5
    inside = image[mask].astype(float)
    rows = (rows - inside.mean()) / (inside.std() or 1)
    weights = np.linalg.lstsq(rows[:, :4], rows[:, 4], rcond=1e-6)[0]
    return [*weights, np.sqrt(np.mean((rows[:, 4] - rows[:, :4] @ weights) ** 2))]


def haar(image, mask, scale):
    side, half = 2**scale, 2 ** (scale - 1)
    top, left = np.argwhere(mask).min(axis=0) if mask.any() else (0, 0)
    coefficients = []
    for row in range(top, mask.shape[0] - side + 1, side):
        for column in range(left, mask.shape[1] - side + 1, side):
            block = np.s_[row : row + side, column : column + side]
            if mask[block].all():
                quarters = image[block].astype(float).reshape(2, half, 2, half)
                (a, b), (c, d) = quarters.mean(axis=(1, 3))
                sums = [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d]
                coefficients.append(np.divide(sums, 4))
    return np.square(coefficients).mean(axis=0) if coefficients else [np.nan] * 4
