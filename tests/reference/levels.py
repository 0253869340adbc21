import numpy as np


def quantize(image, n_levels, low, high, mask=None):
    """Return levels counted from 1, with 0 outside the mask."""
    levels = np.floor(n_levels * (np.asarray(image, float) - low) / (high - low))
    levels = np.clip(levels, 0, n_levels - 1) + 1
    return np.where(True if mask is None else mask, levels, 0).astype(int)
