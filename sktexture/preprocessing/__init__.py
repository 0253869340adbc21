"""Steps from image to image: normalizers, colour, size and thresholds."""

from typing import Any

from sktexture._core.exports import collect
from sktexture.preprocessing._grayscale import Grayscale
from sktexture.preprocessing._normalizers import (
    EqualizingNormalizer,
    MinMaxNormalizer,
    PercentileNormalizer,
    SigmaNormalizer,
)

__all__ = [
    "EqualizingNormalizer",
    "Grayscale",
    "MinMaxNormalizer",
    "PercentileNormalizer",
    "SigmaNormalizer",
]
__all__ += collect(globals())


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
