"""Tiles of the three texture photographs that ship with scikit-image."""

from typing import Any

import numpy as np
from skimage import data
from sklearn.utils import check_random_state

from sktexture.datasets._bunch import as_dataset
from sktexture.images import tile


def load_textures(
    *,
    size: int = 32,
    vary_lighting: bool = True,
    random_state: int | np.random.RandomState | None = 0,
    return_X_y: bool = False,
) -> Any:
    """Load tiles of brick, grass and gravel, each under its own lighting.

    The lighting says nothing about the class, so features that follow brightness or
    contrast do badly. Each class is one photograph: the set is for trying things out.

    Parameters
    ----------
    size : int, default=32
        The side of a tile. The photographs are 512 x 512.
    vary_lighting : bool, default=True
        Whether each tile gets a random brightness and contrast.
    random_state : int, RandomState or None, default=0
        The seed of the lighting.
    return_X_y : bool, default=False
        Whether to return ``(images, target)`` in place of a Bunch.

    Returns
    -------
    data : Bunch
        With ``images`` (a uint8 stack), ``target`` (class names) and ``target_names``.

    Examples
    --------
    >>> from sktexture.datasets import load_textures
    >>> X, y = load_textures(return_X_y=True)
    >>> X.shape, y[:2].tolist()
    ((768, 32, 32), ['brick', 'brick'])
    """
    names = ["brick", "grass", "gravel"]
    tiles, labels, _ = tile([getattr(data, name)() for name in names], names, size)
    assert labels is not None
    if vary_lighting:
        random = check_random_state(random_state)
        brightness = random.uniform(90, 165, (len(tiles), 1, 1))
        contrast = np.exp(random.uniform(np.log(0.25), 0, (len(tiles), 1, 1)))
        lit = brightness + contrast * (tiles - tiles.mean(axis=(1, 2), keepdims=True))
        tiles = np.clip(np.rint(lit), 0, 255).astype(np.uint8)
    return as_dataset(tiles, labels, return_X_y)
