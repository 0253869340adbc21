"""Digests of samples and of settings: what the cache is keyed on."""

import dataclasses
import marshal
import pickle
import sys
from collections.abc import Iterable
from functools import cache, partial
from importlib.metadata import version
from inspect import iscode, isfunction, ismodule
from io import FileIO
from itertools import chain
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from xxhash import xxh3_128, xxh3_128_digest

from sktexture._core.types import Array, FilePath
from sktexture.images._collection import Collection
from sktexture.images._files import files_behind
from sktexture.images._roi import ROI
from sktexture.images._sample import PATH_TYPES

KEY = np.dtype("S16")

_SCALARS = (str, bytes, int, float, complex, slice, np.generic, type(None))
# These stand for themselves within a larger value, which spares a digest of each.
_LITERALS = frozenset([str, int, float, bool, type(None)])
# What can change a result, beside sktexture itself.
_LIBRARIES = ("numpy", "scipy", "scikit-image", "mahotas", "pillow", "tifffile")
_BOOKKEEPING = ("__", "_abc_", "_sklearn", "_skl_")
_FILE_BLOCK = 1 << 16


def reads_file(sample: Any) -> bool:
    """Say whether loading a sample decodes a file."""
    if isinstance(sample, ROI):
        return reads_file(sample.image) or reads_file(sample.mask)
    return isinstance(sample, PATH_TYPES)


def sample_keys(collection: Collection, crop: bool) -> Array:
    """Return a digest of each sample's contents. A file is read, but not decoded."""
    keys = np.empty(len(collection), KEY)
    for index, sample in enumerate(collection.samples):
        if type(sample) is np.ndarray:
            keys[index] = _digest_array(sample)
        elif not reads_file(sample):
            keys[index] = digest(collection.load(index, crop=crop))
        else:
            try:
                keys[index] = _digest_files(sample)
            except OSError:
                collection.load(index)  # for the error that names the sample
                raise
    return keys


def _digest_files(sample: Any) -> bytes:
    if isinstance(sample, ROI):
        fields = dataclasses.fields(sample)
        return digest([_digest_files(getattr(sample, one.name)) for one in fields])
    if not isinstance(sample, PATH_TYPES):
        return digest(sample)
    try:
        return _digest_bytes(sample)
    except (IsADirectoryError, PermissionError):  # Windows raises the second for both
        return digest([_digest_bytes(path) for path in files_behind(sample)])


def _digest_bytes(path: FilePath) -> bytes:
    """Digest a file with no Path or buffered reader: a search does it in every fold."""
    hasher = xxh3_128()
    with FileIO(path) as file:
        while block := file.read(_FILE_BLOCK):
            hasher.update(block)
    return hasher.digest()


def _digest_array(array: Array) -> bytes:
    if array.dtype.hasobject:
        return digest(array.tolist())
    hasher = xxh3_128(f"{array.dtype.str}{array.shape}".encode())
    hasher.update(np.ascontiguousarray(array).data)
    return hasher.digest()


def digest(value: Any, above: tuple[int, ...] = ()) -> bytes:
    """Return a digest of data, of an estimator's state, or of a user's own code.

    `above` holds the ids of the values that contain this one, in case of a cycle.
    """
    if isinstance(value, _SCALARS):
        text = f"{type(value).__name__}:{value!r}"
        return xxh3_128_digest(text.encode(errors="backslashreplace"))
    if type(value) is np.ndarray:
        return _digest_array(value)
    if id(value) in above:
        return digest(above.index(id(value)))
    above += (id(value),)
    parts = [
        part if type(part) in _LITERALS else digest(part, above)
        for part in _parts(value)
    ]
    return xxh3_128_digest(ascii(parts).encode())


def _parts(value: Any) -> Iterable[Any]:
    """Return all that decides how a value behaves."""
    if isinstance(value, list | tuple):
        return "sequence", *value
    if isinstance(value, dict):
        return "dict", *value.items()
    if isinstance(value, np.ma.MaskedArray):
        return "masked", np.asarray(value), np.ma.getmaskarray(value)
    if isinstance(value, BaseEstimator):
        state = sorted(filter(_matters, vars(value).items()))
        return type(value), *chain.from_iterable(state)
    if ismodule(value):
        return value.__name__, _version_of(value.__name__)
    if isinstance(value, type) or isfunction(value):
        release = _version_of(value.__module__)
        # A library's version does not cover what its closures hold.
        if release is not None and not getattr(value, "__closure__", None):
            return value.__module__, value.__qualname__, release
        return _class_parts(value) if isinstance(value, type) else _code_parts(value)
    for wrapped in ("__func__", "py_func", "fget", "__wrapped__"):
        if hasattr(value, wrapped):  # a method, kernel, property or decorated function
            return getattr(value, wrapped), getattr(value, "__self__", None)
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    return type(value), pickle.dumps(value)


def _matters(attribute: tuple[str, Any]) -> bool:
    return attribute[0] != "n_jobs" and not attribute[0].startswith(_BOOKKEEPING)


def _class_parts(cls: type) -> Iterable[Any]:
    members = [
        (name, member)
        for name, member in filter(_matters, vars(cls).items())
        if not name.endswith("_request")  # added by scikit-learn
    ]
    return cls.__qualname__, cls.__bases__, members, vars(cls).get("__call__")


def _code_parts(function: FunctionType) -> Iterable[Any]:
    """Return a function's code, and every value that the code can reach by name."""
    codes = [function.__code__]
    for code in codes:
        codes += filter(iscode, code.co_consts)
    names = sorted({name for code in codes for name in code.co_names})
    used = [function.__globals__.get(name) for name in names]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    for module in filter(ismodule, list(used)):
        if _version_of(module.__name__) is None:
            used += [vars(module).get(name) for name in names]
    # Version 2 of the format does not depend on reference counts.
    bytecode = marshal.dumps(function.__code__, 2)
    return bytecode, function.__defaults__, function.__kwdefaults__, used


def _version_of(module: str | None) -> Any:
    """Return what identifies a library's code, or None for a user's own module."""
    package = (module or "").split(".")[0]
    if package == "sktexture":
        return _digest_library()
    if package in sys.stdlib_module_names:
        return sys.version
    loaded = sys.modules.get(package)
    installed = "-packages" in (getattr(loaded, "__file__", None) or "")
    return getattr(loaded, "__version__", None) if installed else None


@cache
def _digest_library() -> bytes:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = xxh3_128_digest(b"".join(path.read_bytes() for path in sources))
    return digest([code, *map(version, _LIBRARIES)])
