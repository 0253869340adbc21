"""Moments and outlines, summed pixel by pixel."""

from math import factorial

import numpy as np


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
