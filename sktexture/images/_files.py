"""Open a file with the reader for its format."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from PIL import (
    BmpImagePlugin,
    GifImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    WebPImagePlugin,
)

from sktexture._core.types import Array, FilePath
from sktexture.images._decoded import Box, Picture, Refusal, Scan
from sktexture.images._dicom import (
    DICOM_SUFFIXES,
    has_dicom_mark,
    open_dicom,
    series_files,
)
from sktexture.images._nifti import open_nifti
from sktexture.images._pictures import read_picture
from sktexture.images._tiff import read_tiff

PATH_TYPES = (str, os.PathLike)

_NIFTI_SUFFIXES = (".nii", ".nii.gz")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff"),
    *(".gif", ".webp", ".pbm", ".pgm", ".ppm", ".pnm"),
    *_NIFTI_SUFFIXES,
    *DICOM_SUFFIXES,
)

# How the files of each format begin.
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_PLUGINS = {
    re.compile(rb"\x89PNG"): PngImagePlugin.PngImageFile,
    re.compile(rb"\xff\xd8\xff"): JpegImagePlugin.JpegImageFile,
    re.compile(rb"BM"): BmpImagePlugin.BmpImageFile,
    re.compile(rb"GIF8"): GifImagePlugin.GifImageFile,
    re.compile(rb"RIFF....WEBP", re.DOTALL): WebPImagePlugin.WebPImageFile,
    re.compile(rb"P[1-6]\s"): PpmImagePlugin.PpmImageFile,
}


def read_file(path: FilePath, *, as_mask: bool = False) -> Picture | Scan:
    """Open an image file, or a folder that holds a DICOM series.

    The content decides the format, so a wrong suffix does no harm.
    """
    try:
        opened = _open(os.fspath(path), as_mask)
    except FileNotFoundError:
        raise FileNotFoundError(
            "there is no such file. Check the path, and the working directory if the "
            "path is relative."
        ) from None
    except (Refusal, ImportError, MemoryError):
        raise
    except Exception as error:  # the decoders raise errors of many kinds
        raise _unreadable(error) from error
    if isinstance(opened, Scan):
        return opened._replace(read=partial(_read_voxels, opened.read))
    return opened


def files_behind(path: FilePath) -> list[Path]:
    """Return the files whose bytes decide what a path reads as, in a fixed order."""
    path = Path(path)
    return series_files(path) if path.is_dir() else [path]


def _open(path: str, as_mask: bool) -> Picture | Scan:
    try:
        file = open(path, "rb")  # noqa: PTH123, SIM115 (a Path costs microseconds)
    except (IsADirectoryError, PermissionError):  # Windows raises the second for both
        if not Path(path).is_dir():
            raise
        return _open_series(path)
    with file:
        return _open_by_content(file, path, as_mask)


def _open_series(folder: str) -> Scan:
    if paths := series_files(folder):
        return open_dicom(paths)
    raise Refusal(
        "it is a folder with no DICOM files. For a folder of images, use "
        "sktexture.datasets.load_folder."
    )


def _open_by_content(file: BinaryIO, path: str, as_mask: bool) -> Picture | Scan:
    head = file.read(132)
    file.seek(0)
    if not head:
        raise EOFError("it is empty")
    if has_dicom_mark(head):  # first, as its preamble may be a TIFF header
        return open_dicom([Path(path)])
    for signature, plugin in _PLUGINS.items():
        if signature.match(head):
            return read_picture(file, plugin)
    if _TIFF.match(head):
        return read_tiff(file, as_mask=as_mask)
    if path.lower().endswith(_NIFTI_SUFFIXES):
        return open_nifti(path, as_mask=as_mask)
    raise ValueError(
        "it is not PNG, JPEG, TIFF, BMP, GIF, WebP, Netpbm, NIfTI or DICOM"
    )


def _read_voxels(read: Callable[[Box], Array], box: Box) -> Array:
    try:
        return read(box)
    except MemoryError:
        raise
    except Exception as error:
        raise _unreadable(error) from error


def _unreadable(error: Exception) -> ValueError:
    cause = " ".join(str(error).split()) or type(error).__name__
    return ValueError(
        f"the file cannot be read ({cause}). Copy or export it again, or leave it out."
    )
