"""Samples, masks and files: the one way in for every image estimator."""

from sktexture.images._roi import ROI
from sktexture.images._tiling import tile

__all__ = ["ROI", "tile"]
