"""The radial-basis histogram of Peeples, Xu and Zare, straight from its formula."""

from itertools import pairwise, product

import numpy as np


def soft_histogram(values, centers, widths, normalize_bins=True, normalize_count=True):
    values = np.asarray(values, float).reshape(-1, 1)
    if len(values) == 0:
        return np.full(len(centers), np.nan)
    responses = np.exp(-(widths**2) * (values - centers) ** 2)
    if normalize_bins:
        responses /= responses.sum(axis=1, keepdims=True) + 1e-5
    return responses.mean(axis=0) if normalize_count else responses.sum(axis=0)


def grid_histograms(image, mask, grid, *bins, **options):
    """Return the histograms of the cells of the mask's bounding box, end to end."""
    cuts = []
    for where, n_cells in zip(np.nonzero(mask), grid, strict=True):
        length = where.max() + 1 - where.min()
        edges = [where.min() + length * n // n_cells for n in range(n_cells + 1)]
        cuts.append([slice(*ends) for ends in pairwise(edges)])
    return np.concatenate(
        [
            soft_histogram(image[cell][mask[cell]], *bins, **options)
            for cell in product(*cuts)
        ]
    )
