"""Ready-made pipelines and searches, as ordinary scikit-learn objects."""

from typing import Any

from sktexture._core.exports import collect
from sktexture.presets._search import make_texture_search

__all__ = ["make_texture_search"]
__all__ += collect(globals())


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
