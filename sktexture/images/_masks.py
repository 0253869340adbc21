"""Masks and labels: from arrays and files to one value for each pixel of an image."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Literal, TypeAlias

import numpy as np
import PIL.Image
from scipy import ndimage

from sktexture._core.types import Array
from sktexture.images._decoded import Box, Picture, Scan
from sktexture.images._files import PATH_TYPES, read_file
from sktexture.images._pictures import from_pillow

Role: TypeAlias = Literal["mask", "labels"]

# Below this many pixels, finding a mask's bounding box costs more than it saves.
WORTH_CROPPING = 16384
_QUICK_TO_COUNT = 1 << 17

# How far, in voxels, two grids may differ by the rounding in their headers.
_GRID_TOLERANCE = 0.05
_FAINTEST_LOSSY_MASK = 24
_JPEG_BLOCK = 8


def find_inside(
    masks: Sequence[Any], shape: tuple[int, ...], scan: Scan | None, *, crop: bool
) -> tuple[Array, Box | None]:
    """Return where all the masks are non-zero; with `crop`, perhaps within a box."""
    arrays = [
        fit_marks(read_marks(mask, scan, "mask"), shape, "mask") for mask in masks
    ]
    box = None
    if crop and _is_worth_cropping(arrays[0]):
        box = bounding_box(arrays[0])
        arrays = [array[box] for array in arrays]
    inside = _is_marked(arrays[0])
    for array in arrays[1:]:
        inside = inside & _is_marked(array)
    return inside, box


def _is_worth_cropping(mask: Array) -> bool:
    """Say no if a mask is small, or if a quick count shows it to be mostly full."""
    if mask.size <= WORTH_CROPPING:
        return False
    return mask.size > _QUICK_TO_COUNT or 2 * int(np.count_nonzero(mask)) < mask.size


def bounding_box(mask: Array) -> Box:
    """Return the slices that hold all of a mask; one pixel if it is empty."""
    box = [slice(None)] * mask.ndim
    # Only the first axis looks at every pixel, so it is the one that is slowest in
    # memory, along which each test runs through one solid block.
    for axis in np.argsort(np.abs(mask.strides), kind="stable")[::-1].tolist():
        others = tuple(other for other in range(mask.ndim) if other != axis)
        hits = np.flatnonzero(_any_marked(mask[tuple(box)], others))
        if len(hits) == 0:
            return (slice(0, 1),) * mask.ndim
        box[axis] = slice(int(hits[0]), int(hits[-1]) + 1)
    return tuple(box)


def _is_marked(values: Array) -> Array:
    if values.dtype.kind == "b":
        return values
    marked: Array = np.abs(values) > 0 if values.dtype.kind == "f" else values != 0
    return marked


def _any_marked(values: Array, axes: tuple[int, ...]) -> Array:
    """Reduce a mask as `any` would, but with no copy or cast of its values."""
    if values.dtype.kind == "f":  # these two pass over NaN
        highest, lowest = np.fmax.reduce(values, axes), np.fmin.reduce(values, axes)
        return np.asarray((highest > 0) | (lowest < 0))
    reduce = np.bitwise_or.reduce if values.dtype.kind in "iu" else np.any
    return np.asarray(reduce(values, axes))


def read_marks(source: Any, scan: Scan | None, role: Role) -> Array:
    """Return a mask or labels as an array, aligned to the image if that is a scan."""
    if type(source) is np.ndarray:
        if scan is not None and _may_be_reversed(source):
            raise ValueError(
                f"its {role} may have nibabel's axes (x, y, z), and the shape "
                f"{source.shape} cannot tell. If so pass array.T; if the axes are "
                "(z, y, x), pass numpy.ascontiguousarray(array)."
            )
        return source
    if not isinstance(source, (*PATH_TYPES, PIL.Image.Image)):
        return np.asarray(np.ma.filled(source, 0))
    try:
        return _read_marks_file(source, scan, role)
    except (ValueError, FileNotFoundError) as error:
        raise type(error)(f"its {role} ({source}): {error}") from error.__cause__


def _may_be_reversed(marks: Array) -> bool:
    """Say whether an array is laid out as nibabel's are, and fits either way round."""
    fortran = marks.flags.f_contiguous and not marks.flags.c_contiguous
    return marks.ndim == 3 and marks.shape == marks.shape[::-1] and fortran


def fit_marks(marks: Array, shape: tuple[int, ...], role: Role) -> Array:
    """Return a mask or labels in an image's shape, give or take an axis of one."""
    if marks.dtype.kind not in "buifO":
        raise ValueError(f"the {role} must hold numbers; got {marks.dtype} values.")
    if marks.shape == shape:
        return marks
    if marks.shape in ((*shape, 1), (1, *shape)) or (1, *marks.shape) == shape:
        return marks.reshape(shape)
    is_reversed = len(shape) == 3 and marks.shape == shape[::-1]
    hint = " The axes are (z, y, x): transpose nibabel's arrays." if is_reversed else ""
    raise ValueError(
        f"the {role} {'has' if role == 'mask' else 'have'} shape {marks.shape} but the "
        f"image has {shape}. Give one value for each pixel.{hint}"
    )


def _read_marks_file(source: Any, scan: Scan | None, role: Role) -> Array:
    is_open = isinstance(source, PIL.Image.Image)
    opened = from_pillow(source) if is_open else read_file(source, as_mask=True)
    if isinstance(opened, Picture):
        if opened.stored is not None:
            opened = _settle_palette(opened, opened.stored)
        return _drawn_mask(opened) if role == "mask" else _drawn_labels(opened)
    if opened.colour != "grey":
        raise ValueError("it has several values a voxel. Save one of them on its own.")
    marks = opened.read(tuple(slice(0, length) for length in opened.shape))
    if 0 < opened.step < 1:
        # Saved with its image's header, a mask is scaled to fill that integer type,
        # and its zeros come back a rounding error away from zero.
        whole = np.rint(marks)
        marks = np.where(np.abs(marks - whole) < 0.75 * opened.step, whole, marks)
    return marks if scan is None else _align(marks, opened.affine, scan)


def _settle_palette(picture: Picture, indices: Array) -> Picture:
    """Choose between a palette's colours and its indices, if they disagree."""
    if not picture.pixels.any():  # as Pillow saves indices that have no palette
        return Picture(indices) if np.ptp(indices) else picture
    if picture.colour == "rgb" and not picture.has_alpha:
        black, first = ~picture.pixels.any(axis=-1), indices == 0
        if black.any() and (first & ~black).mean() > 0.5 and not (first | black).all():
            raise ValueError(
                "its palette has several colours, and either black or the first could "
                "be the background. Save the numbers themselves, as a grey PNG."
            )
    return picture


def _align(marks: Array, affine: Array, scan: Scan) -> Array:
    """Move marks onto a scan's grid by swapping, flipping and shifting whole axes."""
    to_scan = (np.linalg.pinv(scan.affine) @ affine)[:3]
    targets = np.abs(to_scan[:, :3]).argmax(axis=0)  # the scan's axis for each of ours
    exact = np.zeros((3, 4))
    exact[targets, range(3)] = np.sign(to_scan[targets, range(3)])
    exact[:, 3] = np.rint(to_scan[:, 3])
    corners = np.array(list(product(*((0, n - 1) for n in marks.shape), [1]))).T
    drift = np.abs((to_scan - exact) @ corners).max()
    if len(set(targets)) < 3 or not drift <= _GRID_TOLERANCE:
        raise _other_grid("its voxels have another size, angle or position")

    marks = np.flip(marks, tuple(np.flatnonzero(exact[targets, range(3)] < 0)))
    marks = marks.transpose(np.argsort(targets))
    firsts = (exact @ corners).min(axis=1).astype(int)
    stops = firsts + marks.shape
    if np.all(firsts <= 0) and np.all(stops >= scan.shape):
        part: Array = marks[tuple(map(slice, -firsts, scan.shape - firsts))]
        if part.size < marks.size and _is_marked(part).sum() < _is_marked(marks).sum():
            raise _other_grid("it marks voxels beyond the image")
        return part
    if np.all(firsts >= 0) and np.all(stops <= scan.shape):
        placed = np.zeros(scan.shape, marks.dtype)
        placed[tuple(map(slice, firsts, stops))] = marks
        return placed
    # This is how a mask looks that was saved with a made-up affine.
    raise _other_grid("it is shifted against the image")


def _other_grid(cause: str) -> ValueError:
    return ValueError(
        f"it lies on another grid than its image: {cause}. Resample it with "
        "nibabel.processing.resample_from_to(mask, image, order=0) or, if only its "
        "header is wrong, pass it as an array with the axes (z, y, x)."
    )


def _drawn_mask(picture: Picture) -> Array:
    """Return where a picture is neither black nor transparent."""
    pixels, shown = picture.visible()
    if picture.is_lossy:
        inside = _restore_lossy(pixels if picture.colour == "grey" else _luma(pixels))
    elif picture.colour == "grey":
        inside = _is_marked(pixels)
    else:
        inside = np.logical_or.reduce(
            [_is_marked(one) for one in np.moveaxis(pixels, -1, 0)]
        )
    if shown is not None:
        inside = inside & shown
        # Black strokes on a clear layer are a mask too.
        return inside if inside.any() or not picture.has_alpha else shown
    if inside.all() and np.any(pixels != pixels[(0,) * inside.ndim]):
        raise ValueError(
            "it has several shades but no black, so it does not say what is outside. "
            "Save it with a black or transparent background."
        )
    return inside


def _luma(pixels: Array) -> Array:
    """Return the brightness, which JPEG stores more exactly than the colours."""
    luma: Array = pixels[..., :3] @ np.array([0.299, 0.587, 0.114], np.float32)
    return luma


def _restore_lossy(brightness: Array) -> Array:
    """Cut at half of the highest value, above the ripples around each edge."""
    top = float(brightness.max())
    inside: Array = brightness > top / 2
    dim = (brightness > top / 8) & ~inside
    if (
        0 < top < _FAINTEST_LOSSY_MASK
        or ndimage.minimum_filter(dim, _JPEG_BLOCK, mode="constant").any()
    ):
        raise ValueError(
            "it is in a lossy format, which keeps a mask only if that is one bright "
            "shade on black. Save the original mask as PNG."
        )
    return inside


def _drawn_labels(picture: Picture) -> Array:
    """Return the grey values, a colour palette's indices, or colours as 0xRRGGBB."""
    if picture.is_lossy or picture.colour == "bands":
        raise ValueError(
            "labels need one exact number a pixel, but this file is lossy or has "
            "several bands. Save the original labels as PNG or TIFF."
        )
    labels, shown = picture.visible()
    if picture.colour == "rgb":
        red, green, blue = np.moveaxis(labels, -1, 0).astype(np.int64)
        base = 1 << 8 * min(labels.itemsize, 2)
        is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
        labels = red if is_grey else (red * base + green) * base + blue
        # Indices mean nothing if the writer has put black anywhere but first.
        if (
            not is_grey
            and picture.stored is not None
            and not picture.stored[labels == 0].any()
        ):
            labels = picture.stored
    return labels if shown is None else labels * shown
