"""From batches back to the kind of container that the caller gave."""

import sys
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np

from sktexture._core.types import Array, Images
from sktexture.images._batch import Batch, exact_float
from sktexture.images._collection import Collection
from sktexture.images._roi import ROI
from sktexture.images._sample import Image


class Output:
    """Collects processed images, from any thread, into a container like the input's.

    A sample comes back as an ROI if it was one, if `rois` asks for it, or if a plain
    array could not say what it is. Otherwise NaN marks its outside.
    """

    def __init__(self, collection: Collection, *, rois: bool) -> None:
        self.collection, self.rois = collection, rois
        self.samples: list[Any] = [None] * len(collection)
        self.stack: Array | None = None
        self.lock = Lock()

    def add(self, batch: Batch) -> None:
        """Put the images of a batch in their places."""
        form = batch.form
        plain = not self.rois and form.colour != "bands" and form.ndim == 2
        if plain and isinstance(self.collection.samples, np.ndarray):
            self._add_to_stack(batch)
            return
        for index, image in zip(batch.indices.tolist(), batch.images(), strict=True):
            was_roi = isinstance(self.collection.samples[index], ROI)
            is_array = plain and not was_roi and image.spacing is None
            self.samples[index] = (_as_array if is_array else _as_roi)(uncrop(image))

    def _add_to_stack(self, batch: Batch) -> None:
        values = batch.values if batch.inside is None else batch.floats()
        part = values.reshape(batch.n_samples, *next(batch.images()).pixels.shape)
        if batch.n_samples == len(self.samples):
            self.stack = part
            return
        with self.lock:
            if self.stack is None:
                self.stack = np.empty((len(self.samples), *part.shape[1:]), part.dtype)
        self.stack[batch.indices] = part

    def result(self) -> Images:
        """Return the container, once every batch has been added."""
        if self.stack is not None:
            return self.stack
        return contain(self.samples, self.collection.container)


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
