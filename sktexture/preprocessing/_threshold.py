"""From a picture of an object to its mask."""

import math
from numbers import Integral, Real

import numpy as np
from scipy import ndimage
from skimage import filters

from sktexture._core.params import check_option
from sktexture._core.types import Array
from sktexture.base import ImageTransformer
from sktexture.images._batch import Batch, pack
from sktexture.images._luminance import luminance
from sktexture.images._sample import Form, Image

__all__ = ["Threshold"]

_METHODS = ("otsu", "isodata", "li", "yen")
# An automatic method sees the ROI's range in this many steps, whatever the dtype. It is
# a multiple of 255, so that 8-bit values stay evenly spaced.
_STEPS = 16 * 255


class Threshold(ImageTransformer):
    """Find the object on a dark or a light ground, and make it the ROI.

    Each image gets its own threshold. The result is an ROI with the same pixels and
    the object as its mask. If the sample has a mask already, the object is looked for
    inside it. A constant image has no object, and gets an empty mask.

    Parameters
    ----------
    method : {"otsu", "isodata", "li", "yen"} or float, default="otsu"
        How the threshold is found, or the threshold itself in the image's own units.
        Pixels above it are bright, and the others dark.
    foreground : {"auto", "bright", "dark"}, default="auto"
        Which pixels are the object. "auto" takes those that hold most of the border to
        be the ground.
    largest : bool, default=False
        Whether to keep only the largest part. Pixels that touch at a corner are joined.
    fill_holes : bool, default=False
        Whether to add the ground that the object encloses.
    band : int, optional
        The channel or band to threshold. By default the luminance of RGB, and the mean
        of the bands of a multi-band image.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    References
    ----------
    N. Otsu, "A threshold selection method from gray-level histograms", IEEE
    Transactions on Systems, Man, and Cybernetics 9(1), 1979.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.preprocessing import Threshold
    >>> ink = np.pad([[30, 50]], 1, constant_values=240)
    >>> (roi,) = Threshold().fit_transform([ink])
    >>> roi.mask.astype(int)
    array([[0, 0, 0, 0],
           [0, 1, 1, 0],
           [0, 0, 0, 0]])
    """

    _crops = True
    _adds_mask = True

    def __init__(
        self,
        method: str | float = "otsu",
        *,
        foreground: str = "auto",
        largest: bool = False,
        fill_holes: bool = False,
        band: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.foreground = foreground
        self.largest = largest
        self.fill_holes = fill_holes
        self.band = band
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        super()._check_params()
        if not (isinstance(self.method, Real) and math.isfinite(self.method)):
            check_option(self.method, "method, unless a number,", _METHODS)
        check_option(self.foreground, "foreground", ("auto", "bright", "dark"))
        check_option(self.largest, "largest", (True, False))
        check_option(self.fill_holes, "fill_holes", (True, False))
        if not (self.band is None or isinstance(self.band, Integral)):
            raise ValueError(f"band must be an integer or None; got {self.band!r}.")

    def _transform_batch(self, batch: Batch) -> Batch:
        greys = self._pick_band(batch).images()
        found = pack(list(map(self._transform_image, greys)), batch.indices, batch.name)
        return found.with_values(batch.values.copy(), batch.form)

    def _pick_band(self, batch: Batch) -> Batch:
        """Return the grey batch on which the threshold is taken."""
        n_bands = batch.form.n_bands
        if n_bands == 1:
            return batch.with_values(batch.values, Form(ndim=batch.form.ndim))
        if self.band is not None:
            if not -n_bands <= self.band < n_bands:
                raise batch.error(
                    0, f"it has {n_bands} bands, so band={self.band} is not among them."
                )
            return batch.bands()[self.band]
        if batch.form.colour == "rgb":
            return luminance(batch)
        means = batch.floats().reshape(-1, n_bands).mean(axis=1, dtype=np.float64)
        return batch.with_values(means, Form(ndim=batch.form.ndim))

    def _transform_image(self, image: Image) -> Image:
        inside = np.ones(image.pixels.shape, bool) if image.mask is None else image.mask
        return image._replace(mask=self._find_object(image.pixels, inside))

    def _find_object(self, grey: Array, inside: Array) -> Array:
        values = grey[inside]
        bright = np.zeros_like(inside)
        if not isinstance(self.method, str):
            bright[inside] = values > self.method
        elif values.size == 0 or values.min() == values.max():
            return bright
        else:
            bright[inside] = _split(values, self.method)

        is_bright = self.foreground == "bright"
        if self.foreground == "auto":
            is_bright = _ground_is_dark(bright, inside)
        found = bright if is_bright else inside & ~bright
        if self.largest and found.any():
            parts, _ = ndimage.label(found, np.ones((3,) * found.ndim))
            found = parts == np.bincount(parts[found]).argmax()
        if self.fill_holes:
            found = inside & ndimage.binary_fill_holes(found)
        return found


def _split(values: Array, method: str) -> Array:
    """Return which of some values, not all equal, lie above their threshold."""
    import mahotas  # here, as nothing else in the package needs it

    scaled = values.astype(np.float64)
    scaled -= scaled.min()
    scaled *= _STEPS / scaled.max()
    # Just off a half, so that rounding in the division never decides a tie.
    steps: Array = (scaled + 0.501).astype(np.uint16)
    find = mahotas.otsu if method == "otsu" else getattr(filters, f"threshold_{method}")
    return steps > float(find(steps))


def _ground_is_dark(bright: Array, inside: Array) -> bool:
    """Say whether most of the ROI's border is dark; in a tie, most of the ROI."""
    border = inside & ~_interior(inside)
    for region in (border, inside):
        excess = 2 * np.count_nonzero(bright & region) - np.count_nonzero(region)
        if excess:
            return bool(excess < 0)
    return True


def _interior(inside: Array) -> Array:
    """Return the pixels whose neighbours along every axis are inside too."""
    padded, interior = np.pad(inside, 1), inside.copy()
    for axis in range(inside.ndim):
        for shifted in (slice(None, -2), slice(2, None)):
            window = [slice(1, -1)] * inside.ndim
            window[axis] = shifted
            interior &= padded[tuple(window)]
    return interior
