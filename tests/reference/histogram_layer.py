"""The authors' recipe: two grouped 1 x 1 convolutions, an exponential and pooling."""

import torch
from torch.nn import functional


def recipe(
    x,
    centers,
    widths,
    size,
    stride,
    padding=0,
    normalize_bins=True,
    normalize_count=True,
):
    ndim, (n_channels, n_bins) = x.ndim - 2, centers.shape
    convolve = getattr(functional, f"conv{ndim}d")
    pool = getattr(functional, f"avg_pool{ndim}d")
    weights = widths.reshape(-1, 1, *[1] * ndim)
    offsets = convolve(x, torch.ones_like(weights), -centers.ravel(), groups=n_channels)
    responses = torch.exp(-(convolve(offsets, weights, groups=len(weights)) ** 2))
    if normalize_bins:
        totals = responses.unflatten(1, (n_channels, n_bins)).sum(dim=2) + 1e-5
        responses = responses / totals.repeat_interleave(n_bins, dim=1)
    if normalize_count:
        return pool(responses, size, stride, padding, count_include_pad=False)
    area = torch.tensor(size).expand(ndim).prod()
    return pool(responses, size, stride, padding) * area
