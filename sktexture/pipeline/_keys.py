"""Digests of samples and of settings: what the cache is keyed on."""

import dataclasses
import marshal
import pickle
from functools import cache
from importlib.metadata import version
from inspect import getclosurevars, isfunction
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from xxhash import xxh3_128, xxh3_128_digest

from sktexture._core.types import Array
from sktexture.images._collection import Collection
from sktexture.images._files import files_behind
from sktexture.images._roi import ROI
from sktexture.images._sample import PATH_TYPES

KEY = np.dtype("S16")

_SCALARS = (str, bytes, int, float, complex, slice, np.generic, type(None))
# What can change a result, beside sktexture itself.
_LIBRARIES = ("numpy", "scipy", "scikit-image", "mahotas", "pillow", "tifffile")
_FILE_BLOCK = 1 << 20


def reads_file(sample: Any) -> bool:
    """Say whether loading a sample decodes a file."""
    parts = (sample.image, sample.mask) if isinstance(sample, ROI) else (sample,)
    return any(isinstance(part, PATH_TYPES) for part in parts)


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
    hasher = xxh3_128()
    for path in files_behind(sample):
        hasher.update(path.suffix.encode(errors="replace"))  # it picks the reader
        with path.open("rb", buffering=0) as file:
            while block := file.read(_FILE_BLOCK):
                hasher.update(block)
    return hasher.digest()


def _digest_array(array: Array) -> bytes:
    if array.dtype.hasobject:
        return digest(array.tolist())
    hasher = xxh3_128(f"{array.dtype.str}{array.shape}".encode())
    hasher.update(np.ascontiguousarray(array).data)
    return hasher.digest()


def digest(value: Any) -> bytes:
    """Return a digest of nested data, or of an estimator's parameters and state."""
    if isinstance(value, _SCALARS):
        content = f"{type(value).__name__}:{value!r}".encode(errors="backslashreplace")
    elif isinstance(value, np.ma.MaskedArray):
        content = _digest_array(value.data) + _digest_array(np.ma.getmaskarray(value))
    elif isinstance(value, np.ndarray):
        content = _digest_array(value)
    elif isinstance(value, list | tuple):
        content = b"[" + b"".join(map(digest, value))
    elif isinstance(value, dict):
        content = b"{" + b"".join(map(digest, value.items()))
    elif isinstance(value, BaseEstimator):
        state = {name: item for name, item in vars(value).items() if _matters(name)}
        content = _digest_class(type(value)) + digest(sorted(state.items()))
    elif isfunction(value):
        content = _digest_code(value, set())
    else:
        content = pickle.dumps(value)
    return xxh3_128_digest(content)


def _matters(attribute: str) -> bool:
    return attribute != "n_jobs" and not attribute.startswith(("_sklearn", "_skl_"))


def _digest_class(cls: type) -> bytes:
    """Cover the library by its source, and a user's classes by their code."""
    members = [
        member
        for base in cls.__mro__
        if base.__module__.split(".")[0] not in ("sktexture", "sklearn", "builtins")
        for name, member in vars(base).items()
        if not name.startswith("__")
    ]
    seen: set[Any] = set()
    code = [_digest_code(member, seen) for member in members]
    return digest([_digest_library(), cls.__module__, cls.__qualname__, code])


def _digest_code(value: Any, seen: set[Any]) -> bytes:
    """Cover a function, with the constants and the module's functions that it uses."""
    if isinstance(value, (*_SCALARS, tuple, np.ndarray)):
        return digest(value)
    for wrapper in ("__func__", "py_func", "fget"):  # methods, kernels and properties
        value = getattr(value, wrapper, value)
    if not isfunction(value) or value in seen:
        return b""
    seen.add(value)
    uses = getclosurevars(value)
    parts = [
        _digest_code(used, seen)
        for _, used in sorted({**uses.globals, **uses.nonlocals}.items())
        if not isfunction(used) or used.__module__ == value.__module__
    ]
    # Version 2 of the format does not depend on reference counts.
    return digest([marshal.dumps(value.__code__, 2), value.__defaults__, parts])


@cache
def _digest_library() -> bytes:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = xxh3_128_digest(b"".join(path.read_bytes() for path in sources))
    return digest([code, *map(version, _LIBRARIES)])
