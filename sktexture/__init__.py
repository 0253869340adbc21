"""Texture analysis for scikit-learn."""

from sktexture._version import __version__
from sktexture.images import ROI, rois_from_labels, tile
from sktexture.maps import TextureMap
from sktexture.pipeline import ImagePipeline
from sktexture.presets import (
    make_mazda_features,
    make_texture_classifier,
    make_texture_features,
    make_texture_search,
)

__all__ = [
    "ROI",
    "ImagePipeline",
    "TextureMap",
    "__version__",
    "make_mazda_features",
    "make_texture_classifier",
    "make_texture_features",
    "make_texture_search",
    "rois_from_labels",
    "tile",
]
