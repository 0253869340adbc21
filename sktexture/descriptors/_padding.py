"""Images with a border of level 0, in which a neighbour is a fixed jump away."""

from typing import NamedTuple

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array

# The farthest that a neighbourhood may reach. Its cost grows with the square or cube.
FARTHEST = 16
# Pixels whose neighbourhoods are summed at a time: they stay in the first-level cache.
BLOCK = 1024


class Padded(NamedTuple):
    """A flat image whose rows and slices are parted by pixels outside the ROI.

    The image lies in `levels[first:stop]`, and kernels loop over that with no test
    for an edge. Both are unsigned, which spares numba's check for a negative index.
    """

    levels: Array
    first: np.uint64
    stop: np.uint64
    slice_jump: int
    row_jump: int
    n_inside: int


@kernel
def _reach(shape: Array, distance: int, ndim: int) -> tuple[int, int, int]:
    """Return how many slices, rows and columns away a neighbour may be."""
    slices = min(distance, shape[0]) if ndim == 3 else 0
    return slices, min(distance, shape[1]), min(distance, shape[2])


@kernel
def pad(image: Array, shape: Array, distance: int, ndim: int) -> Padded:
    """Pad a flat image for steps of up to `distance`; in 2-D they stay in a slice."""
    depth, height, width = shape[0], shape[1], shape[2]
    slices, rows, columns = _reach(shape, distance, ndim)
    row_jump = width + columns
    slice_jump = (height + rows) * row_jump
    first = slices * slice_jump + rows * row_jump + columns
    stop = first + (depth - 1) * slice_jump + (height - 1) * row_jump + width
    levels = np.zeros(stop + first, np.uint16)
    for plane in range(depth):
        for row in range(height):
            source = np.uint64((plane * height + row) * width)
            target = np.uint64(first + plane * slice_jump + row * row_jump)
            for column in range(np.uint64(width)):
                levels[target + column] = image[source + column]
    n_inside = 0
    for index in range(len(image)):
        n_inside += image[index] > 0
    return Padded(
        levels, np.uint64(first), np.uint64(stop), slice_jump, row_jump, n_inside
    )


@kernel
def jump_of(padded: Padded, slices: int, rows: int, columns: int) -> int:
    """Return how far a step moves in `padded.levels`."""
    return slices * padded.slice_jump + rows * padded.row_jump + columns


@kernel
def neighbour_jumps(padded: Padded, shape: Array, distance: int, ndim: int) -> Array:
    """Return the jumps to the rest of the square or cube within `distance`."""
    slices, rows, columns = _reach(shape, distance, ndim)
    jumps = np.empty((2 * slices + 1) * (2 * rows + 1) * (2 * columns + 1), np.int64)
    n_jumps = 0
    for plane in range(-slices, slices + 1):
        for row in range(-rows, rows + 1):
            for column in range(-columns, columns + 1):
                jumps[n_jumps] = jump_of(padded, plane, row, column)
                n_jumps += jumps[n_jumps] != 0
    return jumps[:n_jumps]
