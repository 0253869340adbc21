"""A map, made by cutting out every window."""

import numpy as np


def describe_windows(describe, image, mask, window, stride):
    """Map an image; `describe` turns a list of (pixels, mask) into a table."""
    (height, width), (down, across) = (
        np.broadcast_to(window, 2),
        np.broadcast_to(stride, 2),
    )
    parts = []
    for row in range(0, image.shape[0], down):
        for column in range(0, image.shape[1], across):
            top, left = row - height // 2, column - width // 2
            box = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
            parts.append((image[box], None if mask is None else mask[box]))
    table = describe(parts).reshape(*image[::down, ::across].shape[:2], -1)
    if mask is not None:
        table[~mask[::down, ::across]] = np.nan
    return table
