"""The luminance of RGB images."""

from functools import partial

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.statistics import all_whole
from sktexture._core.threads import map_spans
from sktexture._core.types import Array
from sktexture.images._batch import Batch
from sktexture.images._sample import Form

# The weights of `skimage.color.rgb2gray`; green takes the rest.
_RED, _BLUE = 0.2125, 0.0721
# Above float32's error in a byte divided by 255, and below the weights' last digit.
_FLOAT32_ROUNDING = 5e-5


def luminance(batch: Batch) -> Batch:
    """Return an RGB batch as grey, in the same dtype and scale.

    Whole numbers stay whole, and so do bytes divided by 255, so that one picture gives
    the same however it is stored.
    """
    rgb, dtype = batch.pixels(), batch.values.dtype
    grey = np.empty(len(batch.values), rgb.dtype)
    weigh = partial(_weigh_channels, rgb, _steps_per_unit(batch), grey)
    map_spans(weigh, batch.starts, batch.n_threads)
    return batch.with_values(grey.astype(dtype, copy=False), Form(ndim=batch.form.ndim))


def _steps_per_unit(batch: Batch) -> Array:
    """Return 1 for whole numbers, 255 for bytes divided by 255, and otherwise 0."""
    if batch.values.dtype.kind != "f":
        return np.ones(batch.n_samples)
    flat = batch.as_one_band()
    rois = flat.pixels(), flat.inside, flat.starts
    steps = 255.0 * all_whole(*rois, 255.0, _FLOAT32_ROUNDING)
    if steps.any():
        lows, highs = flat.extremes()
        beyond_one = (lows < -1) | (highs > 1)
        if beyond_one.any():
            steps[beyond_one] = all_whole(*rois, 1.0, 0.0)[beyond_one]
    return steps


@kernel
def _weigh_channels(rgb: Array, steps: Array, out: Array, starts: Array) -> None:
    for sample in range(len(steps)):
        image = rgb[3 * starts[sample] : 3 * starts[sample + 1]]
        grey = out[starts[sample] : starts[sample + 1]]
        per_unit, step = steps[sample], 1 / steps[sample]
        for pixel in range(len(grey)):
            red = np.float64(image[3 * pixel])
            green = np.float64(image[3 * pixel + 1])
            blue = np.float64(image[3 * pixel + 2])
            # In this form, three equal channels give exactly their own value.
            shift = _RED * (red - green) + _BLUE * (blue - green)
            rounded = np.floor(shift * per_unit + 0.5 + _FLOAT32_ROUNDING) * step
            grey[pixel] = green + (rounded if per_unit else shift)
