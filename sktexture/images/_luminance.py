"""The luminance of RGB images."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.statistics import all_whole, extremes
from sktexture._core.types import Array
from sktexture.images._batch import Batch
from sktexture.images._sample import Form

# The weights of `skimage.color.rgb2gray`; green takes the rest.
_RED, _BLUE = 0.2125, 0.0721


def luminance(batch: Batch) -> Batch:
    """Return an RGB batch as grey, in the same dtype and scale.

    An image of whole numbers stays whole, so that its dtype makes no difference.
    """
    rgb, dtype = batch.pixels(), batch.values.dtype
    grey = np.empty(len(batch.values), rgb.dtype)
    _weigh_channels(rgb, batch.starts, _are_whole(batch), grey)
    return batch.with_values(grey.astype(dtype, copy=False), Form(ndim=batch.form.ndim))


def _are_whole(batch: Batch) -> Array:
    """Mark the images of whole numbers, except those that may be fractions of 1."""
    if batch.values.dtype.kind != "f":
        return np.ones(batch.n_samples, bool)
    values, starts = batch.numbers(), 3 * batch.starts
    whole = all_whole(values, starts)
    if whole.any():
        lows, highs = extremes(values, starts)
        whole &= (lows < -1) | (highs > 1)
    return whole


@kernel
def _weigh_channels(rgb: Array, starts: Array, whole: Array, out: Array) -> None:
    for sample in range(len(whole)):
        image = rgb[3 * starts[sample] : 3 * starts[sample + 1]]
        grey = out[starts[sample] : starts[sample + 1]]
        rounded = whole[sample]
        for pixel in range(len(grey)):
            red = np.float64(image[3 * pixel])
            green = np.float64(image[3 * pixel + 1])
            blue = np.float64(image[3 * pixel + 2])
            # In this form, three equal channels give exactly their own value.
            value = green + _RED * (red - green) + _BLUE * (blue - green)
            grey[pixel] = np.rint(value) if rounded else value
