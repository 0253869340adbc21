"""Noise of half a grey step, which keeps re-binning from leaving a comb.

When integers are rescaled and binned again, some bins receive one grey value and some
two. Entropy and ASM see that comb, and through it the original contrast.
"""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.images._batch import Batch

# An ROI that spans fewer than 8 steps is a drawing or a mask, and is left alone. The
# margin is for fractions such as x / 255, whose steps are not exactly equal.
_FEWEST_STEPS = 7.99
_BLOCK = 128


def dither(values: Array, batch: Batch, spans: Array) -> Array:
    """Add the noise to a batch's `floats()`; return each image's step, or 0."""
    least_possible = 0.0 if batch.values.dtype.kind == "f" else 1.0
    return _dither(
        values, batch.starts, batch.shapes, batch.boxes(), spans, least_possible
    )


@kernel
def _dither(
    values: Array,
    starts: Array,
    shapes: Array,
    boxes: Array,
    spans: Array,
    least_possible: float,
) -> Array:
    steps = np.zeros(len(shapes))
    for sample in range(len(shapes)):
        image = values[starts[sample] : starts[sample + 1]]
        height, width = shapes[sample, 1], shapes[sample, 2]
        if not spans[sample] > 0:
            continue
        step = _smallest_step(image, 1, width, np.inf, least_possible)
        step = _smallest_step(image, width, height, step, least_possible)
        step = _smallest_step(image, height * width, len(image), step, least_possible)
        if not spans[sample] >= _FEWEST_STEPS * step:
            continue
        steps[sample] = step

        # Number the pixels of the bounding box, in runs that are contiguous.
        box = boxes[sample]
        run, n_rows = box[1, 2] - box[0, 2], box[1, 1] - box[0, 1]
        if run == width:
            run, n_rows = run * n_rows, 1
        position = 0
        for plane in range(box[0, 0], box[1, 0]):
            for row in range(box[0, 1], box[0, 1] + n_rows):
                first = (plane * height + row) * width + box[0, 2]
                _add_noise(image[first : first + run], position, step)
                position += run
    return steps


@kernel
def _smallest_step(
    image: Array, stride: int, length: int, step: float, least_possible: float
) -> float:
    """Lower `step` to the least non-zero difference along one axis of an image."""
    for first in range(0, len(image) - stride, _BLOCK):
        if step <= least_possible:
            break
        here = image[first:]
        there = image[first + stride : first + stride + _BLOCK]
        # Counting vectorizes and a minimum does not, so first ask if it is worth it.
        n_smaller = np.int32(0)
        for index in range(len(there)):
            gap = abs(here[index] - there[index])
            n_smaller = np.int32(n_smaller + ((gap > 0) & (gap < step)))
        if n_smaller:
            for index in range(len(there)):
                gap = abs(here[index] - there[index])
                # The last pixel along the axis is no neighbour of the next one stored.
                if 0 < gap < step and (first + index) // stride % length < length - 1:
                    step = gap
    return step


@kernel
def _add_noise(run: Array, position: int, step: float) -> None:
    """Add uniform noise, a hash of each pixel's position, of half a step either way."""
    scale = run.dtype.type(step * 2.0**-32)
    for index in range(len(run)):
        bits = np.uint32(np.uint32(position + index + 1) * np.uint32(0x9E3779B1))
        bits = np.uint32(np.uint32(bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B))
        bits = np.uint32(np.uint32(bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35))
        run[index] += np.float32(np.int32(bits)) * scale
