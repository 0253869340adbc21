"""Noise of half a grey step, which keeps re-binning from leaving a comb.

When integers are rescaled and binned again, some bins receive one grey value and some
two. Entropy and ASM see that comb, and through it the original contrast.
"""

from functools import partial, reduce
from typing import Any

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.threads import map_spans
from sktexture._core.types import Array
from sktexture.images._batch import Batch, exact_float

# An ROI that spans fewer than 8 steps is a drawing or a mask, and is left alone. The
# margin is for fractions such as x / 255, whose steps are not exactly equal.
_FEWEST_STEPS = 7.99
_BLOCK = 256
_GOLDEN = np.uint32(0x9E3779B1)


def grey_steps(batch: Batch, ranges: Array) -> Array:
    """Return the step to dither each image by, or 0, given the range of its values."""
    dtype = batch.values.dtype
    least_possible = exact_float(dtype)(dtype.kind != "f")
    images = batch.pixels(), batch.inside, batch.starts, batch.shapes
    find = partial(_find_steps, *images, ranges, least_possible)
    steps = reduce(np.minimum, map_spans(find, batch.starts, batch.n_threads))
    steps[steps == np.inf] = 0
    return steps


def dither(batch: Batch, steps: Array) -> Array:
    """Return what `batch.floats()` does, with the noise added."""
    out = np.empty(len(batch.values), exact_float(batch.values.dtype))
    images = batch.pixels(), batch.inside, batch.starts, batch.shapes
    add = partial(_add_noise, *images, batch.boxes(), steps, out)
    map_spans(add, batch.starts, batch.n_threads)
    return out


@kernel
def _find_steps(
    values: Array,
    inside: Array | None,
    starts: Array,
    shapes: Array,
    ranges: Array,
    least_possible: Any,
    spans: Array,
) -> Array:
    """Return the least non-zero difference of neighbours, or infinity if too large.

    The search ends at `least_possible`, in whose float type the differences are taken.
    """
    steps, real = np.empty(len(shapes)), type(least_possible)
    for sample in range(len(shapes)):
        steps[sample] = np.inf
        if not ranges[sample] > 0:
            continue
        start, step, stride = starts[sample], real(np.inf), 1
        for axis in range(2, -1, -1):
            length = shapes[sample, axis]
            end = min(spans[sample + 1], starts[sample + 1] - stride)
            for first in range(spans[sample], end, _BLOCK):
                if step <= least_possible:
                    break
                block = range(first, min(first + _BLOCK, end))
                # Few blocks hold a smaller gap, so first ask in a loop that vectorizes.
                any_smaller = False
                for index in block:
                    any_smaller |= _gap(values, inside, index, stride, step) < step
                for index in block if any_smaller else range(0):
                    gap = _gap(values, inside, index, stride, step)
                    # The last along the axis is no neighbour of the next one stored.
                    if gap < step and (index - start) // stride % length < length - 1:
                        step = gap
            stride *= length
        if ranges[sample] >= _FEWEST_STEPS * step:
            steps[sample] = step
    return steps


@kernel
def _gap(
    values: Array, inside: Array | None, index: int, stride: int, step: Any
) -> Any:
    """Return how much two pixels differ; `step` if not at all, or if one is outside."""
    here, there, real = np.uint64(index), np.uint64(index + stride), type(step)
    gap = abs(real(values[here]) - real(values[there]))
    counts = gap > 0 if inside is None else (gap > 0) & inside[here] & inside[there]
    return gap if counts else step


@kernel
def _add_noise(
    values: Array,
    inside: Array | None,
    starts: Array,
    shapes: Array,
    boxes: Array,
    steps: Array,
    out: Array,
    spans: Array,
) -> None:
    """Add uniform noise, a hash of each pixel's position, of half a step either way."""
    real = out.dtype.type
    for sample in range(len(shapes)):
        height, width, box = shapes[sample, 1], shapes[sample, 2], boxes[sample]
        box_height, box_width = box[1, 1] - box[0, 1], box[1, 2] - box[0, 2]
        scale = real(steps[sample] * 2.0**-32)
        # Positions count through the bounding box, so they run on to the end of a row
        # or, if it is as wide as the image, to that of a slice.
        run = width if box_width < width else height * width
        first = spans[sample]
        while first < spans[sample + 1]:
            offset = first - starts[sample]
            stop = min(first + run - offset % run, spans[sample + 1])
            line, column = offset // width, offset % width
            plane, row = line // height - box[0, 0], line % height - box[0, 1]
            position = (plane * box_height + row) * box_width + column - box[0, 2]
            seed = np.uint32(np.uint32(position) * _GOLDEN)
            for index in range(np.uint64(first), np.uint64(stop)):
                bits = seed = np.add(seed, _GOLDEN)
                bits = np.multiply(_fold(bits, np.uint32(16)), np.uint32(0x85EBCA6B))
                bits = np.multiply(_fold(bits, np.uint32(13)), np.uint32(0xC2B2AE35))
                value = real(values[index]) + np.float32(np.int32(bits)) * scale
                out[index] = value if inside is None or inside[index] else real(np.nan)
            first = stop


@kernel
def _fold(bits: np.uint32, shift: np.uint32) -> Any:
    # numpy's functions keep to 32 bits, where the operators would widen to 64.
    return np.bitwise_xor(bits, np.right_shift(bits, shift))
