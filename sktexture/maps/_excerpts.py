"""A few pixels that stand for a large image wherever only its scale matters."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sktexture._core.types import Array
from sktexture.images._luminance import luminance
from sktexture.images._packing import pack
from sktexture.images._sample import Image
from sktexture.maps._windows import crop
from sktexture.pipeline._branches import Branch, Processed

_TILE_PIXELS = 1 << 18
_FIRST = np.zeros(1, np.int64)


def excerpt(image: Image) -> Image:
    """Return a row of pixels with the image's extremes, and a fraction if any."""
    height, width = image.pixels.shape[:2]
    n_rows = max(1, _TILE_PIXELS // width)
    corners = product(range(0, height, n_rows), range(0, width, _TILE_PIXELS))
    tiles = (
        crop(image, slice(top, top + n_rows), slice(left, left + _TILE_PIXELS))
        for top, left in corners
    )
    return join([_as_row(_telling_pixels(tile), image) for tile in tiles])


def join(excerpts: Sequence[Image]) -> Image:
    """Return the excerpt of an image, given those of its parts."""
    filled = [one.pixels for one in excerpts if one.mask is None]
    if not filled:
        return excerpts[0]
    return Image(np.concatenate(filled, axis=1), None, excerpts[0].form)


def blank(image: Image, shape: tuple[int, int]) -> Image:
    """Return an image of zeros with the same bands and dtype, all of it an ROI."""
    pixels = np.zeros(shape + image.pixels.shape[2:], image.pixels.dtype)
    return Image(pixels, np.ones(shape, bool), image.form)


def check_scale(branches: Sequence[Branch], name: str, telling: Image) -> None:
    """Refuse an image, given its excerpt, as the descriptors would refuse the whole."""
    processed = Processed(pack([telling], _FIRST, lambda _: name))
    for chain, descriptor, _ in branches:
        for band, one in enumerate(descriptor._checked_bands(processed.through(chain))):
            descriptor._prepare(one, band)


def _telling_pixels(tile: Image) -> Array:
    batch = pack([tile], _FIRST, str)
    if batch.inside is not None:
        batch = batch._replace(values=batch.values[batch.inside], inside=None)
        batch = batch._replace(starts=np.array([0, len(batch.values)]))
    if len(batch.values) == 0:
        return batch.values
    planes = list(batch.values.T)
    if batch.form.colour == "rgb":
        planes.append(luminance(batch).values[:, 0])
    places = set()
    for plane in planes:
        places |= {plane.argmin(), plane.argmax()}
        if plane.dtype.kind == "f":
            places.add((plane != np.floor(plane)).argmax())
    return batch.values[sorted(places)]


def _as_row(pixels: Array, image: Image) -> Image:
    if len(pixels) == 0:
        return blank(image, (1, 1))._replace(mask=np.zeros((1, 1), bool))
    return Image(pixels.reshape(1, -1, *image.pixels.shape[2:]), None, image.form)
