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
        indices = batch.indices.tolist()
        if plain and batch.sources is None and batch.inside is None:  # equal arrays
            for index, pixels in zip(indices, _as_stack(batch), strict=True):
                self.samples[index] = pixels
            return
        if batch.inside is not None:  # it may be the caller's own mask
            batch = batch._replace(inside=batch.inside.copy())
        for index, image in zip(indices, map(uncrop, batch.images()), strict=True):
            is_array = plain and image.spacing is None
            if is_array and not isinstance(self.collection.samples[index], ROI):
                self.samples[index] = _as_array(image)
            else:
                self.samples[index] = image.to_roi()

    def _add_to_stack(self, batch: Batch) -> None:
        part = _as_stack(batch)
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


def _as_stack(batch: Batch) -> Array:
    """Return a batch of equal 2-D images as one array."""
    values = batch.values if batch.inside is None else batch.floats()
    bands = () if batch.form.channel_axis is None else (batch.form.n_bands,)
    return values.reshape(batch.n_samples, *batch.shapes[0].tolist()[1:], *bands)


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
