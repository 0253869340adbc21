"""Textures that differ in structure, in statistics, or in both."""

from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from sktexture._core.params import check_option
from sktexture.datasets._bunch import as_dataset

_STRUCTURES = {
    "checkerboard": [[1, 0, 1], [0, 1, 0], [1, 0, 1]],
    "cross": [[0, 1, 0], [1, 1, 1], [0, 1, 0]],
    "stripe": [[0, 1, 0], [0, 1, 0], [0, 1, 0]],
}
_STATISTICS = {"binomial": [64, 192], "constant": [128], "multinomial": [64, 128, 192]}


def make_statistical_textures(
    n_per_class: int = 100,
    *,
    size: int = 7,
    target: str = "both",
    random_state: int | np.random.RandomState | None = None,
    return_X_y: bool = False,
) -> Any:
    """Make nine classes of texture: three structures, each with three statistics.

    The background is 0. The foreground is a checkerboard, a cross or a stripe. Its
    pixels are drawn evenly from 64, 128 and 192 (multinomial), drawn evenly from 64 and
    192 (binomial), or all 128 (constant). The three have one mean, so a weighted sum of
    the pixels tells the structures apart, but not the statistics.

    Parameters
    ----------
    n_per_class : int, default=100
        The number of images in each of the nine classes.
    size : int, default=7
        The side of an image, at least 3. The 3 x 3 pattern is stretched to it; at 7,
        its rows and columns are repeated 2, 3 and 2 times.
    target : {"both", "structure", "statistics"}, default="both"
        What the labels name, such as "cross_binomial", "cross" or "binomial".
    random_state : int, RandomState or None, default=None
        The seed of the pixels.
    return_X_y : bool, default=False
        Whether to return ``(images, target)`` in place of a Bunch.

    Returns
    -------
    data : Bunch
        With ``images`` (a uint8 stack, class by class), ``target``, ``target_names``,
        and each image's ``structure`` and ``statistics``.

    References
    ----------
    J. Peeples, W. Xu and A. Zare, "Histogram layers for texture analysis", IEEE
    Transactions on Artificial Intelligence, 2021. doi:10.1109/TAI.2021.3135804

    Examples
    --------
    >>> from sktexture.datasets import make_statistical_textures
    >>> X, y = make_statistical_textures(1, size=3, random_state=0, return_X_y=True)
    >>> print(y[4])
    cross_constant
    >>> print(X[4])
    [[  0 128   0]
     [128 128 128]
     [  0 128   0]]
    """
    check_scalar(n_per_class, "n_per_class", Integral, min_val=1)
    check_scalar(size, "size", Integral, min_val=3)
    check_option(target, "target", ("both", "structure", "statistics"))
    random = check_random_state(random_state)
    outer = round(size / 3)
    thirds = np.repeat([0, 1, 2], [outer, size - 2 * outer, outer])

    images = []
    for pattern, values in product(_STRUCTURES.values(), _STATISTICS.values()):
        foreground = np.array(pattern, np.uint8)[np.ix_(thirds, thirds)]
        drawn = random.choice(np.array(values, np.uint8), (n_per_class, size, size))
        images.append(foreground * drawn)
    classes = list(product(_STRUCTURES, _STATISTICS))
    structure, statistics = np.repeat(classes, n_per_class, axis=0).T
    labels = {"structure": structure, "statistics": statistics}
    chosen = labels.get(target, structure + "_" + statistics)
    return as_dataset(np.concatenate(images), chosen, return_X_y, **labels)
