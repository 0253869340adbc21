"""Local binary patterns, one pixel at a time, in exact fractions where it matters."""

import math
from fractions import Fraction

import numpy as np


def reaches(value, level):
    """Compare two values; the coordinates' last digit must not break a tie."""
    return value - level > -1e-10


def exact(image, mask):
    """Return the ROI as a dictionary from (row, column) to value."""
    return {
        (int(row), int(column)): Fraction(image[row, column].item())
        for row, column in np.argwhere(mask)
    }


def circle(pixels, centre, n_points, radius):
    """Return the values round a centre, or None if any needs a missing pixel."""
    values = []
    for point in range(n_points):
        angle = 2 * math.pi * point / n_points
        row = centre[0] + Fraction(f"{-radius * math.sin(angle):.13f}")
        column = centre[1] + Fraction(f"{radius * math.cos(angle):.13f}")
        value = 0
        for near_row in {math.floor(row), math.ceil(row)}:
            for near_column in {math.floor(column), math.ceil(column)}:
                if (near_row, near_column) not in pixels:
                    return None
                weight = (1 - abs(row - near_row)) * (1 - abs(column - near_column))
                value += weight * pixels[near_row, near_column]
        values.append(value)
    return values


def circles(pixels, n_points, radius):
    found = [(pixels[at], circle(pixels, at, n_points, radius)) for at in pixels]
    return [(centre, values) for centre, values in found if values]


def uniform(bits):
    changes = sum(bits[point] != bits[point - 1] for point in range(len(bits)))
    return sum(bits) if changes <= 2 else len(bits) + 1


def basic(bits):
    return sum(bit << point for point, bit in enumerate(bits))


def least_rotation(bits):
    return min(basic(bits[turn:] + bits[:turn]) for turn in range(len(bits)))


def shares(bins, n_bins):
    if not bins:
        return np.full(n_bins, np.nan)
    return np.bincount(bins, minlength=n_bins) / len(bins)


def joint_shares(triples, n_points):
    bins = [
        2 * ((n_points + 2) * uniform(major) + uniform(minor)) + bright
        for major, minor, bright in triples
    ]
    return shares(bins, 2 * (n_points + 2) ** 2)


def signs(image, mask, n_points, radius, method):
    codes = [
        [reaches(value, centre) for value in values]
        for centre, values in circles(exact(image, mask), n_points, radius)
    ]
    if method == "uniform":
        return shares([uniform(bits) for bits in codes], n_points + 2)
    if method == "default":
        return shares([basic(bits) for bits in codes], 2**n_points)
    every = [
        [code >> bit & 1 for bit in range(n_points)] for code in range(2**n_points)
    ]
    least = sorted({least_rotation(bits) for bits in every})
    return shares([least.index(least_rotation(bits)) for bits in codes], len(least))


def variance(image, mask, n_points, radius):
    found = circles(exact(image, mask), n_points, radius)
    variances = [np.var(np.array(values, float)) for _, values in found]
    return [np.mean(variances), np.std(variances)] if found else [np.nan, np.nan]


def mean(values):
    return sum(values) / len(values) if values else None


def completed(image, mask, n_points, radius):
    pixels = exact(image, mask)
    found = circles(pixels, n_points, radius)
    bright = mean(list(pixels.values()))
    far = mean([abs(value - centre) for centre, values in found for value in values])
    triples = [
        (
            [reaches(value, centre) for value in values],
            [reaches(abs(value - centre), far) for value in values],
            centre >= bright,
        )
        for centre, values in found
    ]
    return joint_shares(triples, n_points)


def medians(pixels, reach):
    steps, result = range(-reach, reach + 1), {}
    for row, column in pixels:
        window = [(row + down, column + across) for down in steps for across in steps]
        if all(at in pixels for at in window):
            result[row, column] = sorted(pixels[at] for at in window)[len(window) // 2]
    return result


def median_robust(image, mask, n_points, radii):
    pixels = exact(image, mask)
    centres = inner = medians(pixels, 1)
    bright, blocks = mean(list(centres.values())), []
    for inner_radius, radius in zip([0, *radii], radii, strict=False):
        outer, triples = medians(pixels, math.ceil(radius / 2)), []
        for at, centre in centres.items():
            near = circle(inner, at, n_points, inner_radius)
            far = circle(outer, at, n_points, radius)
            if near and far:
                radial = [
                    reaches(one, other) for one, other in zip(far, near, strict=True)
                ]
                triples.append(
                    ([reaches(one, mean(far)) for one in far], radial, centre >= bright)
                )
        blocks.append(joint_shares(triples, n_points))
        inner = outer
    return np.concatenate(blocks)
