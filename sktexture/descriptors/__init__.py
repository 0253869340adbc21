"""Steps from an image to a row of named features."""

from typing import Any

from sktexture._core.exports import collect
from sktexture.descriptors._glcm import GLCM

__all__ = ["GLCM"]
__all__ += collect(globals())


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
