"""Steps from image to image: normalizers, colour, size and thresholds."""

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
