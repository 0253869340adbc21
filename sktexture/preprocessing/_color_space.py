"""RGB to other colour spaces."""

import numpy as np

from sktexture._core.params import check_option, check_positive
from sktexture._core.types import Array
from sktexture.base import ImageTransformer
from sktexture.images._batch import Batch
from sktexture.images._sample import Form
from sktexture.preprocessing._spaces import SPACES, convert

# How far filters and interpolation may have pushed floats past black or white.
_OVERSHOOT = 0.25
# Cameras keep 8, 10, 12 or 14 bits in uint16; only values beyond those show the depth.
_FOURTEEN_BITS = 2**14


class ColorSpace(ImageTransformer):
    """Convert RGB images to another colour space.

    The result is an ROI with three float32 bands, which descriptors describe one by
    one. A grey image is read as RGB with equal channels, and so is any image of three
    bands. Masks and spacing are kept.

    Parameters
    ----------
    space : {"hsv", "lab", "luv", "xyz", "ycbcr", "hed", "opponent", "rgb"}, \
default="hsv"
        All but the last two are scikit-image's, in its units; "hed" separates the
        stains haematoxylin, eosin and DAB. "opponent" is intensity, red against green
        and yellow against blue, each from 0 to 1. "rgb" gives fractions of white.
    white : "auto" or float, default="auto"
        The value of a channel at full strength, such as 4095 for 12-bit images. "auto"
        is 1 for bool and for floats that are fractions, 65535 for uint16 that needs
        more than 14 bits, and otherwise 255. It refuses values that fit none of these,
        and darker uint16, which could be of any depth.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.preprocessing import ColorSpace
    >>> cyan = np.array([[[0, 255, 255]]], dtype=np.uint8)
    >>> (roi,) = ColorSpace("hsv").fit_transform([cyan])
    >>> roi
    ROI(<1x1x3 float32>, channel_axis=-1)
    >>> roi.image[0, 0]
    array([0.5, 1. , 1. ], dtype=float32)
    """

    _crops = True

    def __init__(
        self,
        space: str = "hsv",
        *,
        white: str | float = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.space = space
        self.white = white
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        super()._check_params()
        check_option(self.space, "space", tuple(SPACES))
        if self.white != "auto":
            check_positive(self.white, 'white, unless "auto",')

    def _transform_batch(self, batch: Batch) -> Batch:
        form = batch.form
        if form.n_bands not in (1, 3):
            raise batch.error(
                0,
                f"it has {form.n_bands} bands, but a colour space is converted from "
                "three. Pick the red, green and blue bands.",
            )
        white = _find_white(batch) if self.white == "auto" else float(self.white)
        if isinstance(white, np.ndarray):
            batch, white = batch.with_values(batch.values / white[:, None]), 1
        values = convert(batch, self.space, 0, white, dtype=np.float32)
        return batch.with_values(values, Form("bands", 3, form.ndim, channel_axis=-1))


def _find_white(batch: Batch) -> float | Array:
    """Return the white of the whole batch, or of each pixel if the samples differ."""
    dtype = batch.values.dtype
    if dtype.kind == "b":
        return 1
    if dtype == np.uint8:
        return 255
    lows, highs = batch.extremes()
    if dtype == np.uint16:
        _check_sixteen_bits(batch, highs)
        return 65535
    slack = _OVERSHOOT if dtype.kind == "f" else 0
    whites = np.where((dtype.kind == "f") & (highs <= 1 + slack), 1.0, 255.0)
    unknown = (lows < -slack * whites) | (highs > (1 + slack) * whites)
    if unknown.any():
        sample = int(np.argmax(unknown))
        raise batch.error(
            sample,
            f"its values run from {lows[sample]:g} to {highs[sample]:g}, so they are "
            "neither fractions of 1 nor 8-bit. Pass the value of white, such as "
            "white=4095, or put a MinMaxNormalizer first.",
        )
    return float(whites[0]) if np.ptp(whites) == 0 else whites.repeat(batch.sizes)


def _check_sixteen_bits(batch: Batch, highs: Array) -> None:
    """Refuse to guess: a guess for each image would put dark ones on another scale."""
    unknown = (highs > 0) & (highs < _FOURTEEN_BITS)
    if unknown.any():
        sample = int(np.argmax(unknown))
        raise batch.error(
            sample,
            f"it is uint16 with values up to {highs[sample]:g}, so it may be a dark "
            "16-bit image or a bright one of fewer bits. Pass the value of white: "
            "white=65535 for 16 bits, white=4095 for 12, or white=255 for 8.",
        )
