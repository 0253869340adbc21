"""The form in which every data set is returned."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from sktexture._core.types import Images


def as_dataset(images: Images, labels: ArrayLike, return_X_y: bool, **more: Any) -> Any:
    """Return (images, target), or a Bunch that also has `target_names` and `more`."""
    target = np.asarray(labels)
    if return_X_y:
        return images, target
    return Bunch(images=images, target=target, target_names=np.unique(target), **more)
