"""Ready-made pipelines and searches, as ordinary scikit-learn objects."""

from sktexture.presets._search import make_texture_search

__all__ = ["make_texture_search"]
