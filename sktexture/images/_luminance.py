"""The luminance of RGB images."""

import numpy as np

from sktexture._core.jit import kernel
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
    whole = np.ones(batch.n_samples, bool)
    if dtype.kind == "f":
        _find_whole(rgb, batch.inside, batch.starts, whole)
    grey = np.empty(len(batch.values), rgb.dtype)
    _weigh_channels(rgb, batch.starts, whole, grey)
    return batch.with_values(grey.astype(dtype, copy=False), Form(ndim=batch.form.ndim))


@kernel
def _find_whole(rgb: Array, inside: Array | None, starts: Array, whole: Array) -> None:
    """Mark the images of whole numbers, except those that may be fractions of 1."""
    for sample in range(len(whole)):
        beyond_one = False
        for index in range(3 * starts[sample], 3 * starts[sample + 1]):
            if inside is None or inside[index // 3]:
                if rgb[index] != np.floor(rgb[index]):
                    beyond_one = False
                    break
                beyond_one |= abs(rgb[index]) > 1
        whole[sample] = beyond_one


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
