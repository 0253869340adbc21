"""From batches back to the kind of container that the caller gave."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sktexture._core.types import Array, Images
from sktexture.images._batch import Batch, exact_float
from sktexture.images._collection import Collection
from sktexture.images._roi import ROI
from sktexture.images._sample import Image


def rebuild(collection: Collection, batches: Iterable[Batch], *, rois: bool) -> Images:
    """Return processed images in a container like the collection's.

    A sample comes back as an ROI if it was one, if `rois` asks for it, or if a plain
    array could not say what it is. Otherwise NaN marks its outside.
    """
    outputs: list[Any] = [None] * len(collection)
    stack: Array | None = None
    for batch in batches:
        plain = not rois and batch.form.colour != "bands" and batch.form.ndim == 2
        if plain and isinstance(collection.samples, np.ndarray):
            stack = _add_to_stack(stack, batch, len(collection))
            continue
        for index, image in zip(batch.indices.tolist(), batch.images(), strict=True):
            was_roi = isinstance(collection.samples[index], ROI)
            if plain and not was_roi and image.spacing is None:
                outputs[index] = _as_array(uncrop(image))
            else:
                outputs[index] = _as_roi(uncrop(image))
    return contain(outputs, collection.container) if stack is None else stack


def _add_to_stack(stack: Array | None, batch: Batch, n_samples: int) -> Array:
    values = batch.values if batch.inside is None else batch.floats()
    part = values.reshape(batch.n_samples, *next(batch.images()).pixels.shape)
    if batch.n_samples == n_samples:
        return part
    if stack is None:
        stack = np.empty((n_samples, *part.shape[1:]), part.dtype)
    stack[batch.indices] = part
    return stack


def uncrop(image: Image) -> Image:
    """Put a crop back into its frame, in which untouched zeros cost no memory."""
    if image.window is None:
        return image
    box, shape = image.window
    pixels = np.zeros(shape + image.pixels.shape[len(shape) :], image.pixels.dtype)
    mask = np.zeros(shape, bool)
    pixels[box] = image.pixels
    mask[box] = True if image.mask is None else image.mask
    return image._replace(pixels=pixels, mask=mask, window=None)


def _as_array(image: Image) -> Array:
    if image.mask is None or image.mask.all():
        return image.pixels
    pixels = image.pixels.astype(exact_float(image.pixels.dtype))
    pixels[~image.mask] = np.nan
    return pixels


def _as_roi(image: Image) -> ROI:
    mask = None if image.mask is None else image.mask.copy()
    return image._replace(mask=mask).to_roi()


def object_array(items: Sequence[Any]) -> Array:
    """Return a 1-D array of objects, even of arrays that could be stacked."""
    return np.fromiter(items, dtype=object, count=len(items))


def contain(outputs: list[Any], like: Images) -> Images:
    """Return one output for each sample, in the kind of container that `like` is."""
    if isinstance(like, np.ndarray):
        return object_array(outputs)
    if pandas := sys.modules.get("pandas"):
        if isinstance(like, pandas.Series):
            return pandas.Series(object_array(outputs), like.index, name=like.name)
        if isinstance(like, pandas.DataFrame):
            column = object_array(outputs)[:, None]
            return pandas.DataFrame(column, like.index, like.columns)
    return outputs
