"""Read an image file as what it declares itself to be."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import tifffile

from sktexture._core.types import FilePath
from sktexture.images._roi import ROI

_TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = (*_TIFF_SUFFIXES, ".png", ".jpg", ".jpeg", ".bmp")


def read_file(path: FilePath) -> ROI:
    """Return the pixels of a file, with its transparency as the mask."""
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(
            "there is no such file. Check the path, and the working directory if the "
            "path is relative."
        )
    try:
        if path.suffix.lower() in _TIFF_SUFFIXES:
            return ROI(tifffile.imread(path))
        with PIL.Image.open(path, formats=["PNG", "JPEG", "BMP"]) as picture:
            return from_pillow(picture)
    except Exception as error:
        raise ValueError(
            f"the file cannot be read ({error}). Save it again as PNG or TIFF, or "
            "leave it out."
        ) from error


def files_behind(path: FilePath) -> list[Path]:
    """Return the files whose bytes decide what a path reads as, in a fixed order."""
    return [Path(path)]


def from_pillow(picture: PIL.Image.Image) -> ROI:
    """Return a Pillow image as grey or RGB pixels, the right way up."""
    picture = PIL.ImageOps.exif_transpose(picture)
    if picture.has_transparency_data:
        pixels = np.asarray(picture.convert("RGBA"))
        return ROI(pixels[..., :3], pixels[..., 3] > 0)
    if picture.mode not in ("L", "RGB", "I", "I;16", "F"):
        picture = picture.convert("RGB")
    return ROI(np.asarray(picture))
