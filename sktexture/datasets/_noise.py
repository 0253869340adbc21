"""Noise whose classes differ in brightness or contrast, but not in texture."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from sktexture._core.params import check_option
from sktexture._core.types import Array

# The mean and standard deviation of each of the two classes.
_KINDS = {
    "N1": ((100, 20), (100, 20)),
    "N2": ((85, 20), (115, 20)),
    "N3": ((100, 15), (100, 25)),
}


def make_noise_textures(
    kind: str = "N3",
    n_per_class: int = 10,
    size: int = 64,
    *,
    random_state: Any = None,
) -> tuple[Array, Array]:
    """Make two classes of Gaussian noise, rounded to 8 bits, with the same texture.

    Features that tell the classes apart have found a false texture.

    Parameters
    ----------
    kind : {"N1", "N2", "N3"}, default="N3"
        In "N1" both classes have mean 100 and standard deviation 20. In "N2" the means
        are 85 and 115; in "N3" the standard deviations are 15 and 25.
    n_per_class : int, default=10
        The number of images in each class.
    size : int, default=64
        The side of an image.
    random_state : int, RandomState or None, default=None
        The seed of the noise.

    Returns
    -------
    X : uint8 array of shape (2 * n_per_class, size, size)
    y : array of shape (2 * n_per_class,)
        The class, 0 or 1.

    References
    ----------
    A. Materka, "Significance of image normalization in texture analysis", Technical
    University of Lodz.

    Examples
    --------
    >>> from sktexture.datasets import make_noise_textures
    >>> X, y = make_noise_textures("N2", random_state=0)
    >>> round(X[y == 0].mean()), round(X[y == 1].mean())
    (85, 115)
    """
    check_option(kind, "kind", list(_KINDS))
    check_scalar(n_per_class, "n_per_class", Integral, min_val=1)
    check_scalar(size, "size", Integral, min_val=1)
    random = check_random_state(random_state)
    noise = [random.normal(*one, (n_per_class, size, size)) for one in _KINDS[kind]]
    X = np.clip(np.rint(np.concatenate(noise)), 0, 255).astype(np.uint8)
    return X, np.repeat([0, 1], n_per_class)
