"""The rules by which one sample is read."""

from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from sktexture._core.types import Array
from sktexture.images._decoded import Colour, Picture, Scan
from sktexture.images._files import PATH_TYPES as PATH_TYPES
from sktexture.images._files import read_file
from sktexture.images._masks import find_inside
from sktexture.images._pictures import from_pillow
from sktexture.images._roi import ROI, Crop


class Form(NamedTuple):
    """What the axes of an image mean."""

    colour: Colour = "grey"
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

    def inside(self) -> Array:
        """Return which pixels are in the mask, and finite in every band."""
        finite = np.isfinite(self.pixels)
        if self.pixels.ndim > self.form.ndim:
            finite = np.asarray(finite.all(axis=-1))
        return np.asarray(finite if self.mask is None else finite & self.mask)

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
    return interpret(open_image(roi.image), roi, crop=crop)


def open_image(source: Any) -> Array | Picture | Scan:
    """Return an ROI's image as an array, or as its file's reader gives it."""
    if isinstance(source, np.ndarray):
        return source
    if isinstance(source, PATH_TYPES):
        return read_file(source)
    if isinstance(source, PIL.Image.Image):
        return from_pillow(source)
    pixels: Array = np.asanyarray(source)
    return pixels


def interpret(opened: Array | Picture | Scan, roi: ROI, *, crop: bool = False) -> Image:
    """Apply what an ROI declares to its opened image."""
    if isinstance(opened, Scan):
        return _from_scan(opened, roi, crop)
    if isinstance(opened, Picture):
        image = _from_picture(opened, roi)
    else:
        image = _from_array(_check_pixels(opened), roi.channel_axis, roi.spacing)

    origin = roi.origin if isinstance(roi, Crop) else None
    masks = [mask for mask in (roi.mask, image.mask) if mask is not None]
    if not masks:
        return image if origin is None else image._replace(origin=origin)
    pixels, form = image.pixels, image.form
    shape = pixels.shape[: form.ndim]
    inside, box = find_inside(masks, shape, None, crop=crop and origin is None)
    if box is None:
        return Image(pixels, inside, form, image.spacing, None, origin)
    return Image(pixels[box], inside, form, image.spacing, (box, shape))


def _from_scan(scan: Scan, roi: ROI, crop: bool) -> Image:
    """Read the mask first, and then only those voxels that are needed."""
    own_spacing = scan.spacing[1:] if scan.shape[0] == 1 else scan.spacing
    spacing = _check_spacing(own_spacing if roi.spacing is None else roi.spacing)
    ndim = len(spacing)
    if ndim == 2 and scan.shape[0] > 1:
        raise _other_axes(scan.shape, scan.colour)
    shape = scan.shape[-ndim:]
    inside, box = None, None
    if roi.mask is not None:
        inside, box = find_inside([roi.mask], shape, scan, crop=crop)
    cuts = box or tuple(slice(0, length) for length in shape)
    pixels = scan.read(cuts) if ndim == 3 else scan.read((slice(0, 1), *cuts))[0]
    form = _declared_form(_check_pixels(pixels), scan.colour, ndim, roi.channel_axis)
    return Image(pixels, inside, form, spacing, None if box is None else (box, shape))


def _from_picture(picture: Picture, roi: ROI) -> Image:
    spacing = picture.spacing if roi.spacing is None else roi.spacing
    spacing = None if spacing is None else _check_spacing(spacing)
    ndim, colour = 2 if spacing is None else len(spacing), picture.colour
    if picture.has_alpha and roi.channel_axis is not None:
        # Writers mark the last of two or four bands as alpha, whatever it holds.
        pixels, shown, colour = picture.pixels, picture.has_data, "bands"
    else:
        pixels, shown = picture.visible()
    _check_pixels(pixels)

    n_axes = pixels.ndim - (colour != "grey")
    if colour == "grey" and n_axes == 3 and roi.channel_axis is not None:  # of pages
        if shown is not None:
            shown = np.asarray(shown.all(axis=roi.channel_axis))
        image = _from_array(pixels, roi.channel_axis, roi.spacing)
        return image._replace(mask=shown)
    if n_axes != ndim:
        raise _other_axes(pixels.shape[:n_axes], colour)
    form = _declared_form(pixels, colour, ndim, roi.channel_axis)
    return Image(pixels, shown, form, spacing)


def _declared_form(
    pixels: Array, colour: Colour, ndim: int, channel_axis: int | None
) -> Form:
    """Return the form of a file's pixels; the file knows best where its bands are."""
    if colour == "grey" and channel_axis is not None:
        raise ValueError("the file has no bands. Leave out channel_axis.")
    if colour == "grey":
        return GREY if ndim == 2 else Form(ndim=3)
    return Form(colour if channel_axis is None else "bands", pixels.shape[-1], ndim, -1)


def _other_axes(shape: tuple[int, ...], colour: Colour) -> ValueError:
    if len(shape) == 2:
        return ValueError(
            f"three values in spacing declare a volume, but the file holds one "
            f"{colour} image of shape {shape}. Give two values, or pass an array."
        )
    return ValueError(
        f"the file holds {shape[0]} pages of shape {shape[1:]}. Pass ROI(path, "
        "spacing=(dz, dy, dx)) if they are the slices of a volume, or ROI(path, "
        "channel_axis=0) if they are bands."
    )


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


def _from_array(pixels: Array, channel_axis: int | None, spacing: Any) -> Image:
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
    elif ndim == 3 and pixels.shape[3:] == (3,):
        form = RGB._replace(ndim=3)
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


def unmasked(pixels: Any, form: Form) -> Array | None:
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
