"""Texture analysis for scikit-learn."""

from sktexture._version import __version__
from sktexture.images import *  # noqa: F403
from sktexture.pipeline import ImagePipeline
from sktexture.presets import *  # noqa: F403

__all__ = ["ImagePipeline", "__version__"]
