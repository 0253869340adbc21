"""A pipeline that streams images, and computes each one's features once."""

from sktexture.pipeline._cache import clear_memory_cache
from sktexture.pipeline._pipeline import ImagePipeline

__all__ = ["ImagePipeline", "clear_memory_cache"]
