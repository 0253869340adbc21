"""The rules by which one sample is read."""

import os
from typing import Any, Literal, NamedTuple

import numpy as np
import PIL.Image

from sktexture._core.types import Array
from sktexture.images._files import from_pillow, read_file
from sktexture.images._roi import ROI, Crop

PATH_TYPES = (str, os.PathLike)

# Below this many pixels, finding a mask's bounding box costs more than it saves.
_WORTH_CROPPING = 16384


class Form(NamedTuple):
    """What the axes of an image mean."""

    colour: Literal["grey", "rgb", "bands"] = "grey"
    n_bands: int = 1
    ndim: int = 2
    channel_axis: int | None = None  # where the caller keeps the bands


GREY = Form()
RGB = Form("rgb", 3, channel_axis=-1)


class Image(NamedTuple):
    """A sample in memory, with its bands, if it has an axis for them, last."""

    pixels: Array
    mask: Array | None = None  # boolean; pixels that are not finite are outside too
    form: Form = GREY
    spacing: tuple[float, ...] | None = None
    # For a crop: where it was cut, and the spatial shape of the whole.
    window: tuple[tuple[slice, ...], tuple[int, ...]] | None = None
    # For a `Crop`: where the whole sample lay in the image that it was cut from.
    origin: tuple[int, ...] | None = None

    def to_roi(self) -> ROI:
        """Return an ROI that reads back as this image."""
        pixels, axis = self.pixels, None
        if self.form.colour == "bands":
            axis = self.form.channel_axis
            pixels = np.moveaxis(pixels, -1, -1 if axis is None else axis)
        if self.origin is None:
            return ROI(pixels, self.mask, channel_axis=axis, spacing=self.spacing)
        return Crop(
            pixels, self.mask, self.origin, channel_axis=axis, spacing=self.spacing
        )


def load(sample: Any, *, crop: bool = False) -> Image:
    """Read one sample. With `crop`, a large image may be cut down to its ROI."""
    if type(sample) is np.ndarray and sample.ndim == 2:
        return Image(_check_pixels(sample))
    roi = sample if isinstance(sample, ROI) else ROI(sample)
    origin = roi.origin if isinstance(roi, Crop) else None
    if _is_small_grey(roi):
        return Image(roi.image, roi.mask, GREY, None, None, origin)  # type: ignore[arg-type]
    pixels, axis, spacing = roi.image, roi.channel_axis, roi.spacing
    own_mask = None
    if not isinstance(pixels, np.ndarray):
        opened = _open(pixels)
        pixels, own_mask = opened.image, opened.mask
        if axis is None:
            axis = opened.channel_axis
        if spacing is None:
            spacing = opened.spacing
    image = _interpret(_check_pixels(np.asanyarray(pixels)), axis, spacing)
    if origin is not None:
        image = image._replace(origin=origin)

    masks = [mask for mask in (roi.mask, own_mask, image.mask) if mask is not None]
    if not masks:
        return image
    shape = image.pixels.shape[: image.form.ndim]
    mask = _load_mask(masks[0], shape)
    for other in masks[1:]:
        mask = mask & _load_mask(other, shape)
    if crop and origin is None and mask.size > _WORTH_CROPPING:
        box = bounding_box(mask)
        return image._replace(
            pixels=image.pixels[box], mask=mask[box], window=(box, shape)
        )
    return Image(image.pixels, mask, image.form, image.spacing, None, origin)


def _is_small_grey(roi: ROI) -> bool:
    """Say whether an ROI is of the commonest kind, which needs no work at all."""
    pixels, mask = roi.image, roi.mask
    return (
        type(pixels) is np.ndarray
        and type(mask) is np.ndarray
        and roi.channel_axis is None
        and roi.spacing is None
        and pixels.ndim == 2
        and pixels.shape == mask.shape
        and 0 < pixels.size <= _WORTH_CROPPING
        and pixels.dtype.kind in "buif"
        and mask.dtype.kind == "b"
    )


def _open(source: Any) -> ROI:
    if isinstance(source, PATH_TYPES):
        return read_file(source)
    if isinstance(source, PIL.Image.Image):
        return from_pillow(source)
    return ROI(np.asanyarray(source))


def _check_pixels(pixels: Array) -> Array:
    if pixels.dtype.kind not in "buif":
        found = repr(pixels.item()) if pixels.ndim == 0 else f"{pixels.dtype} values"
        raise ValueError(
            f"expected an array of real numbers, a file path or an ROI; got {found}."
        )
    if pixels.size == 0:
        raise ValueError(
            f"the image has no pixels (shape {pixels.shape}). Leave it out."
        )
    return pixels


def _interpret(pixels: Array, channel_axis: int | None, spacing: Any) -> Image:
    """Settle what the axes mean, from what is declared and then from the shape."""
    if spacing is not None:
        spacing = _check_spacing(spacing)
    ndim = 2 if spacing is None else len(spacing)
    if channel_axis is not None:
        if pixels.ndim != ndim + 1 or channel_axis not in range(-ndim - 1, ndim + 1):
            raise ValueError(
                f"channel_axis={channel_axis!r} does not fit shape {pixels.shape}. A "
                "multi-band image has three axes; a multi-band volume has four, and "
                "three values in spacing."
            )
        pixels = np.moveaxis(pixels, channel_axis, -1)
        form = Form("bands", pixels.shape[-1], ndim, channel_axis)
    elif pixels.ndim == ndim:
        form = GREY if ndim == 2 else Form(ndim=3)
    elif ndim == 3:
        raise ValueError(
            f"three values in spacing declare a volume, but the shape is "
            f"{pixels.shape}. Give one value for each spatial axis, and channel_axis "
            "if there are bands."
        )
    elif pixels.ndim == 3 and pixels.shape[-1] == 1:
        form = Form(channel_axis=-1)
    elif pixels.ndim == 3 and (pixels.shape[-1] == 3 or _is_opaque_rgba(pixels)):
        pixels, form = pixels[..., :3], RGB
    else:
        raise ValueError(_explain_shape(pixels.shape))

    if type(pixels) is np.ndarray:
        return Image(pixels, None, form, spacing)
    return Image(np.asarray(pixels), unmasked(pixels, form), form, spacing)


def unmasked(pixels: Array, form: Form) -> Array | None:
    """Return where no band of a masked array is masked, or None if nothing is."""
    masked = np.ma.getmask(pixels)
    if masked is np.ma.nomask:
        return None
    return np.asarray(~(masked if form.channel_axis is None else masked.any(axis=-1)))


def _is_opaque_rgba(pixels: Array) -> bool:
    return pixels.shape[-1] == 4 and bool(
        np.all(np.asarray(pixels)[..., 3] == np.asarray(pixels)[0, 0, 3])
    )


def _explain_shape(shape: tuple[int, ...]) -> str:
    if len(shape) < 2:
        return (
            f"an image has at least two axes, but the shape is {shape}. If X is itself "
            "one image, pass [image]."
        )
    alpha = (
        "; ROI(image[..., :3], mask=image[..., 3]) if the fourth is transparency"
        if shape[-1] == 4
        else ""
    )
    return (
        f"shape {shape} is ambiguous. Pass ROI(image, channel_axis=...) for a "
        f"multi-band image; ROI(image, spacing=(dz, dy, dx)) for a volume{alpha}; or "
        "the array itself as X for a stack of images."
    )


def _check_spacing(spacing: Any) -> tuple[float, ...]:
    sizes = tuple(map(float, spacing)) if np.iterable(spacing) else ()
    if len(sizes) not in (2, 3) or not all(0 < size < np.inf for size in sizes):
        raise ValueError(
            "spacing must hold two positive numbers for an image, or three for a "
            f"volume; got {spacing!r}."
        )
    return sizes


def _load_mask(mask: Any, shape: tuple[int, ...]) -> Array:
    if isinstance(mask, (*PATH_TYPES, PIL.Image.Image)):
        mask = _read_mask(mask)
    elif type(mask) is not np.ndarray:
        mask = np.asarray(np.ma.filled(mask, 0))
    if mask.shape == (*shape, 1):
        mask = mask[..., 0]
    if mask.shape != shape:
        raise ValueError(
            f"the mask has shape {mask.shape} but the image has {shape}. Give a mask "
            "with one value for each pixel."
        )
    inside: Array = mask
    if mask.dtype.kind != "b":
        inside = np.abs(mask) > 0 if mask.dtype.kind == "f" else mask != 0
    return inside


def _read_mask(source: Any) -> Array:
    """Return where a mask file is neither black nor transparent."""
    try:
        drawn = load(source)
    except (ValueError, OSError) as error:
        raise type(error)(f"its mask ({source}): {error}") from error
    inside: Array = np.abs(drawn.pixels) > 0
    if drawn.form.channel_axis is not None:
        inside = np.asarray(inside.any(axis=-1))
    return inside if drawn.mask is None else inside & drawn.mask


def bounding_box(mask: Array) -> tuple[slice, ...]:
    """Return the slices that hold all of a mask; one pixel if it is empty."""
    box: list[slice] = []
    for axis in range(mask.ndim):
        others = tuple(other for other in range(mask.ndim) if other != axis)
        hits = np.flatnonzero(mask[tuple(box)].any(axis=others))
        box.append(slice(int(hits[0]), int(hits[-1]) + 1) if len(hits) else slice(0, 1))
    return tuple(box)
