"""Texture analysis for scikit-learn."""

from sktexture._version import __version__
from sktexture.images import ROI, tile
from sktexture.presets import make_texture_search

__all__ = ["ROI", "__version__", "make_texture_search", "tile"]
