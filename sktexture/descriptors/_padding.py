"""Images with a border of level 0, in which a neighbour is a fixed jump away."""

from typing import NamedTuple

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.images._batch import Batch

# The farthest that a neighbourhood may reach. Its cost grows with the square or cube.
FARTHEST = 16
# Pixels that several loops work on in turn: they stay in the first-level cache.
BLOCK = 1024


class Paddable(NamedTuple):
    """A batch of levels, with room to pad any one of its images."""

    levels: Array
    starts: Array
    shapes: Array
    reaches: Array  # (samples, 3): the slices, rows and columns that a step may cross
    room: Array

    def scratch(self) -> Array:
        """Return room for a size or a position at each padded pixel."""
        return np.empty(len(self.room), np.uint32)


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
    is_3d: bool
    n_inside: int


def paddable(batch: Batch, ndim: int, distance: int = 1) -> Paddable:
    """Prepare a batch for steps of up to `distance`; in 2-D they stay in a slice."""
    reaches = np.minimum(
        batch.shapes, (distance if ndim == 3 else 0, distance, distance)
    )
    # Allocated here, since numpy's large arrays are far cheaper to touch than numba's.
    room = np.empty(_longest(batch.shapes, reaches), np.uint16)
    return Paddable(batch.pixels(), batch.starts, batch.shapes, reaches, room)


@kernel
def _layout(shape: Array, reach: Array) -> tuple[int, int, int, int]:
    """Return a padded image's `first`, `stop`, `slice_jump` and `row_jump`."""
    depth, height, width = shape[0], shape[1], shape[2]
    row_jump = width + reach[2]
    slice_jump = (height + reach[1]) * row_jump
    first = reach[0] * slice_jump + reach[1] * row_jump + reach[2]
    stop = first + (depth - 1) * slice_jump + (height - 1) * row_jump + width
    return first, stop, slice_jump, row_jump


@kernel
def _longest(shapes: Array, reaches: Array) -> int:
    longest = 0
    for sample in range(len(shapes)):
        first, stop, _, _ = _layout(shapes[sample], reaches[sample])
        longest = max(longest, stop + first)
    return longest


@kernel
def cleared(room: Array, length: int) -> Array:
    """Return the start of an array, filled with 0."""
    for index in range(length):
        room[index] = 0
    return room[:length]


@kernel
def pad(images: Paddable, sample: int) -> Padded:
    """Return one image, padded. It lasts until the next call."""
    image = images.levels[images.starts[sample] : images.starts[sample + 1]]
    shape, reach = images.shapes[sample], images.reaches[sample]
    depth, height, width = shape[0], shape[1], shape[2]
    first, stop, slice_jump, row_jump = _layout(shape, reach)
    levels = cleared(images.room, stop + first)
    for plane in range(depth):
        for row in range(height):
            source = np.uint64((plane * height + row) * width)
            target = np.uint64(first + plane * slice_jump + row * row_jump)
            for column in range(np.uint64(width)):
                levels[target + column] = image[source + column]
    n_inside = 0
    for index in range(len(image)):
        n_inside += image[index] > 0
    is_3d = reach[0] > 0
    return Padded(
        levels, np.uint64(first), np.uint64(stop), slice_jump, row_jump, is_3d, n_inside
    )


@kernel
def jump_of(padded: Padded, slices: int, rows: int, columns: int) -> int:
    """Return how far a step moves in `padded.levels`."""
    return slices * padded.slice_jump + rows * padded.row_jump + columns


@kernel
def neighbour_jumps(padded: Padded, reach: Array) -> Array:
    """Return the jumps to the other pixels of the box within `reach`."""
    slices, rows, columns = reach[0], reach[1], reach[2]
    jumps = np.empty((2 * slices + 1) * (2 * rows + 1) * (2 * columns + 1), np.int64)
    n_jumps = 0
    for plane in range(-slices, slices + 1):
        for row in range(-rows, rows + 1):
            for column in range(-columns, columns + 1):
                jumps[n_jumps] = jump_of(padded, plane, row, column)
                n_jumps += jumps[n_jumps] != 0
    return jumps[:n_jumps]
