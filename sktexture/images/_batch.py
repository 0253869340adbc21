"""Many images packed end to end, so that one kernel call serves them all."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.images._sample import Form, Image

_KERNEL_DTYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))
_WORTH_BLOCKS, _CACHE_LINE, _SHORT_ROW = 1 << 19, 64, 16
_PLAIN = Image(np.empty((0, 0)))


class Batch(NamedTuple):
    """Images of one form and dtype, but of any sizes.

    Image `i` is `values[starts[i] : starts[i + 1]]` in C order, and has at least one
    pixel. A 2-D image is a volume of depth 1. Pixels outside the ROI hold anything.
    The arrays may be the caller's own memory: never write to them.
    """

    values: Array  # (pixels, bands)
    inside: Array | None  # (pixels,) bool, or None when every pixel is inside
    starts: Array  # (samples + 1,)
    shapes: Array  # (samples, 3): depth, height, width
    form: Form
    indices: Array  # (samples,) positions in X
    name: Callable[[int], str]  # from a position in X to its name in messages
    sources: Sequence[Image] | None = None  # each one's own mask, spacing and place
    n_threads: int = 1  # how many threads are free to work within this batch
    n_levels: Array | None = None  # (samples,) once the values are grey levels
    band: int = 0  # which band of its samples a one-band batch holds, if a step asks

    @property
    def n_samples(self) -> int:
        """The number of images."""
        return len(self.shapes)

    @property
    def sizes(self) -> Array:
        """The number of pixels in each image, inside the ROI or not."""
        return self.starts[1:] - self.starts[:-1]

    def error(self, sample: int, message: str) -> ValueError:
        """Return an error that names a sample of this batch."""
        return ValueError(f"{self.name(self.indices[sample])}: {message}")

    def with_values(self, values: Array, form: Form | None = None) -> Self:
        """Return the same images with other pixel values."""
        return self._replace(
            values=values.reshape(len(self.values), -1), form=form or self.form
        )

    def with_finite(self) -> Self:
        """Put the pixels that are NaN or infinite in any band outside the ROI."""
        if self.values.dtype.kind != "f":
            return self
        finite = np.isfinite(self.values)
        if np.count_nonzero(finite) == finite.size:  # quicker than all() on a tile
            return self
        inside = finite[:, 0] if self.form.n_bands == 1 else finite.all(axis=1)
        if self.inside is not None:
            inside &= self.inside
        return self._replace(inside=read_only(np.asarray(inside)))

    def bands(self) -> list[Self]:
        """Return a grey batch for each band."""
        if self.form.n_bands == 1:
            return [self]
        grey = Form(ndim=self.form.ndim)
        planes = np.ascontiguousarray(self.values.T)
        return [self.with_values(plane, grey) for plane in planes]

    def pixels(self) -> Array:
        """Return the values, flat and read-only, in a dtype that kernels compile for.

        That is uint8, uint16, float32 or float64.
        """
        values = self.values.reshape(-1)
        if values.dtype.kind == "b":
            values = values.astype(np.uint8)
        elif values.dtype not in _KERNEL_DTYPES:
            values = values.astype(exact_float(values.dtype))
        return read_only(values)

    def floats(self) -> Array:
        """Return a new flat float32 or float64 array, with NaN outside the ROI."""
        values = self.values.astype(exact_float(self.values.dtype))
        if self.inside is not None:
            n_bands = self.form.n_bands
            inside = self.inside if n_bands == 1 else self.inside.repeat(n_bands)
            _blank(values.reshape(-1), read_only(inside))
        return values.reshape(-1)

    def numbers(self) -> Array:
        """Return `pixels()` if all are inside, and else `floats()`; read-only."""
        return self.pixels() if self.inside is None else read_only(self.floats())

    def boxes(self) -> Array:
        """Return each ROI's bounding box, as (samples, 2, 3) starts and stops."""
        boxes = np.zeros((self.n_samples, 2, 3), np.int64)
        if self.inside is None:
            boxes[:, 1] = self.shapes
        else:
            _find_boxes(self.inside, self.starts, self.shapes, boxes)
        return boxes

    def origins(self) -> Array:
        """Return where each first pixel lay before cropping, as (samples, 3)."""
        origins = np.zeros((self.n_samples, 3), np.int64)
        for origin, source in zip(origins, self.sources or (), strict=False):
            if source.window is not None:
                origin[-self.form.ndim :] = [cut.start for cut in source.window[0]]
            if source.origin is not None:
                origin[-self.form.ndim :] += source.origin
        return origins

    def slices(self) -> Self:
        """Return every slice of every volume as a 2-D image of its own."""
        owners = np.repeat(np.arange(self.n_samples), self.shapes[:, 0])
        shapes = self.shapes[owners]
        shapes[:, 0] = 1
        return self._replace(
            starts=starts_of(shapes.prod(axis=1)),
            shapes=shapes,
            form=self.form._replace(ndim=2),
            indices=self.indices[owners],
            sources=self.sources
            and [_as_slice(self.sources[owner]) for owner in owners.tolist()],
            n_levels=None if self.n_levels is None else self.n_levels[owners],
        )

    def images(self) -> Iterator[Image]:
        """Yield the images one by one, as views; crops stay cropped."""
        form, starts = self.form, self.starts.tolist()
        bands = [] if form.channel_axis is None else [form.n_bands]
        for sample, shape in enumerate(self.shapes[:, -form.ndim :].tolist()):
            span = slice(starts[sample], starts[sample + 1])
            pixels = self.values[span].reshape(shape + bands)
            mask = None if self.inside is None else self.inside[span].reshape(shape)
            source = _PLAIN if self.sources is None else self.sources[sample]
            if mask is not None and source.mask is None and mask.all():
                mask = None  # it only stood in beside the masks of other samples
            yield source._replace(pixels=pixels, mask=mask, form=form)


def _as_slice(volume: Image) -> Image:
    window = volume.window and (volume.window[0][1:], volume.window[1][1:])
    return volume._replace(
        spacing=volume.spacing and volume.spacing[1:],
        window=window,
        origin=volume.origin and volume.origin[1:],
    )


def pack(images: Sequence[Image], indices: Array, name: Callable[[int], str]) -> Batch:
    """Pack images of one form and dtype."""
    form, ndim = images[0].form, images[0].form.ndim
    arrays = [image.pixels for image in images]
    masks = [image.mask for image in images]
    # Lists are made into arrays flat, and in one call: a tile takes only microseconds.
    depth = (1,) * (3 - ndim)
    sides = [side for pixels in arrays for side in depth + pixels.shape[:ndim]]
    starts = accumulate([pixels.size // form.n_bands for pixels in arrays], initial=0)
    inside = None
    if any(mask is not None for mask in masks):
        padded = [
            np.ones(pixels.shape[:ndim], bool) if mask is None else mask
            for pixels, mask in zip(arrays, masks, strict=True)
        ]
        inside = read_only(_join(padded))
    return Batch(
        _join(arrays).reshape(-1, form.n_bands),
        inside,
        np.fromiter(starts, np.int64, len(images) + 1),
        np.fromiter(sides, np.int64, len(sides)).reshape(-1, 3),
        form,
        indices,
        name,
        images,
    ).with_finite()


def pack_stack(
    stack: Array,
    inside: Array | None,
    form: Form,
    indices: Array,
    name: Callable[[int], str],
) -> Batch:
    """Pack an array of equal images, without a copy where its layout allows."""
    shape = (1, *stack.shape[1 : 1 + form.ndim])[-3:]
    shapes = np.empty((len(stack), 3), np.int64)
    shapes[:] = shape
    values = _join([stack]).reshape(-1, form.n_bands)
    starts = np.arange(0, len(values) + 1, len(values) // len(stack))
    sources = None
    if inside is not None:
        sources = [Image(*pair, form) for pair in zip(stack, inside, strict=True)]
        inside = read_only(_join([inside]))
    batch = Batch(values, inside, starts, shapes, form, indices, name, sources)
    return batch.with_finite()


def _join(arrays: Sequence[Array]) -> Array:
    """Return the arrays as one: flat, contiguous, aligned and in native byte order."""
    joined = _flatten(arrays[0]) if len(arrays) == 1 else np.concatenate(arrays, None)
    if joined.dtype.isnative and joined.flags.aligned:
        return joined
    return joined.astype(joined.dtype.newbyteorder("="))


def _flatten(array: Array) -> Array:
    if array.size < _WORTH_BLOCKS or abs(array.strides[-1]) <= _CACHE_LINE:
        return array.ravel()
    # In Fortran order each value of a row is a cache miss, unless the rows are short.
    flat = np.empty(array.shape, array.dtype)
    for first in range(0, array.shape[-1], _SHORT_ROW):
        flat[..., first : first + _SHORT_ROW] = array[..., first : first + _SHORT_ROW]
    return flat.ravel()


def starts_of(sizes: Array) -> Array:
    """Return where each of several runs starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=starts[1:])
    return starts


def exact_float(dtype: np.dtype) -> type[np.float32 | np.float64]:
    """Return the smaller of float32 and float64 that holds the values of a dtype."""
    return (
        np.float32 if dtype.itemsize <= (4 if dtype.kind == "f" else 2) else np.float64
    )


def read_only(array: Array) -> Array:
    """Return a read-only view, so that numba compiles for one kind of array only."""
    view = array.view()
    view.setflags(write=False)
    return view


@kernel
def _blank(values: Array, inside: Array) -> None:
    for index in range(len(values)):
        values[index] = values[index] if inside[index] else np.nan


@kernel
def _find_boxes(inside: Array, starts: Array, shapes: Array, boxes: Array) -> None:
    for sample in range(len(shapes)):
        depth, height, width = shapes[sample]
        front, top, left, back, bottom, right = depth, height, width, 0, 0, 0
        for line in range(depth * height):
            start = starts[sample] + line * width
            row = inside[start : start + width]
            first = 0
            while first < width and not row[first]:
                first += 1
            if first == width:
                continue
            stop = width
            while stop > right and not row[stop - 1]:
                stop -= 1
            plane, row_index = divmod(line, height)
            front, top, left = min(front, plane), min(top, row_index), min(left, first)
            back, bottom, right = plane + 1, max(bottom, row_index + 1), stop
        if back > 0:
            box = boxes[sample]
            box[0, 0], box[0, 1], box[0, 2] = front, top, left
            box[1, 0], box[1, 1], box[1, 2] = back, bottom, right
