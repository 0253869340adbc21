"""Texture analysis for scikit-learn."""

from sktexture._version import __version__
from sktexture.images import ROI, tile

__all__ = ["ROI", "__version__", "tile"]
