"""Inputs and helpers that several test modules use."""

import importlib
import os

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

# The example of Haralick's paper, at 4 levels.
H = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]])


def needs(module):
    """Import an optional dependency. Without it tests skip, except in CI."""
    if os.environ.get("CI") == "true" and os.environ.get("SKTEXTURE_DATA"):
        return importlib.import_module(module)
    return pytest.importorskip(module)


def texture(rng, shape=(40, 44)):
    """Return smooth uint8 noise that spans most of its range."""
    field = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.5, 1.5))
    return np.clip(128 + 40 * field / field.std(), 0, 255).astype(np.uint8)


def blob(rng, shape=(40, 44)):
    """Return a mask that leaves out a margin, a corner and a small hole."""
    mask = np.zeros(shape, bool)
    mask[..., 2:-1, 3:-2] = True
    mask[..., : rng.integers(3, 6), : rng.integers(4, 7)] = False
    mask[..., -4, -5] = False
    return mask


def random_roi(rng, n_levels, ndim=2, largest=12):
    """Return values from 0 to n_levels - 1 of a random shape, and a random mask."""
    shape = rng.integers(1, largest + 1, ndim)
    mask = rng.random(shape) < rng.choice([0.5, 0.9, 1])
    return rng.integers(0, n_levels, shape), mask


def save_pngs(images, folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index}.png" for index in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        PIL.Image.fromarray(image).save(path)
    return paths
