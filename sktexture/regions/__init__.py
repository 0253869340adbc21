"""Charles Davi's entropy regions: segment pictures, and compare them by region."""

from sktexture.regions._classifier import RegionClassifier
from sktexture.regions._distance import RegionDistance
from sktexture.regions._segmentation import Segmentation
from sktexture.regions._segmenter import EntropySegmenter

__all__ = ["EntropySegmenter", "RegionClassifier", "RegionDistance", "Segmentation"]
