"""Images to work on: a folder of your own, or small sets that need no download."""

from typing import Any

from sktexture._core.exports import collect
from sktexture.datasets._folder import load_folder
from sktexture.datasets._textures import load_textures

__all__ = ["load_folder", "load_textures"]
__all__ += collect(globals())


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
