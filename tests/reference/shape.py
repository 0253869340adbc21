"""Moments and outlines, summed pixel by pixel."""

from math import factorial

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist


def points(weights, mask, spacing=(1, 1)):
    """Return the y, x and weight times area of each pixel of a mask."""
    rows, columns = np.nonzero(mask)
    return rows * spacing[0], columns * spacing[1], weights[mask] * np.prod(spacing)


def centred(y, x, w):
    return y - np.average(y, weights=w), x - np.average(x, weights=w), w


def moment(y, x, w, p, q):
    return np.sum(w * y.astype(float) ** p * x.astype(float) ** q)


def zernike(y, x, w, degree, radius=None):
    y, x, w = centred(y, x, w)
    rho = np.hypot(y, x)
    rho = rho / (radius or rho.max() or 1)
    angle, w, rho = (one[rho <= 1] for one in (np.arctan2(y, x), w, rho))
    magnitudes = []
    for n in range(degree + 1):
        for m in range(n % 2, n + 1, 2):
            radial = sum(
                (-1) ** s
                * factorial(n - s)
                / factorial(s)
                / factorial((n + m) // 2 - s)
                / factorial((n - m) // 2 - s)
                * rho ** (n - 2 * s)
                for s in range((n - m) // 2 + 1)
            )
            total = np.sum(w * radial * np.exp(-1j * m * angle))
            magnitudes.append((n + 1) / np.pi * abs(total) / w.sum())
    return magnitudes


def edges(mask, spacing):
    """Return the y, x and length of every edge between a mask and its outside."""
    found, padded = [], np.pad(mask, 1)
    for row, column in np.argwhere(mask):
        for down, right in (0, 1), (0, -1), (1, 0), (-1, 0):
            if not padded[row + 1 + down, column + 1 + right]:
                y, x = (row + down / 2) * spacing[0], (column + right / 2) * spacing[1]
                found.append((y, x, spacing[1] if down else spacing[0]))
    return np.array(found).T


def radial(mask, spacing):
    y, x, lengths = edges(mask, spacing)
    centre = np.argwhere(mask).mean(axis=0) * spacing
    y, x = y - centre[0], x - centre[1]
    radii = np.hypot(y, x)
    mean = np.average(radii, weights=lengths)
    std = np.average((radii - mean) ** 2, weights=lengths) ** 0.5
    third = np.average((radii - mean) ** 3, weights=lengths)
    return {
        "radial_min": radii.min() / radii.max(),
        "radial_mean": mean / radii.max(),
        "radial_variation": std / mean,
        "radial_skewness": third / std**3 if std > 1e-9 else 0,
        "radial_offset": np.hypot(*np.average([y, x], 1, lengths)) / mean,
    }


def hull(mask, spacing):
    """Return the convex hull's perimeter, and its greatest and least width."""
    points = edges(mask, spacing)[:2].T
    qhull = ConvexHull(points)
    widths = np.ptp(points @ qhull.equations[:, :2].T, axis=0)
    return qhull.area, pdist(points).max(), widths.min()
