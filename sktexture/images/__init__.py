"""Samples, masks and files: the one way in for every image estimator."""

from sktexture.images._objects import rois_from_labels
from sktexture.images._roi import ROI
from sktexture.images._tiling import tile

__all__ = ["ROI", "rois_from_labels", "tile"]
