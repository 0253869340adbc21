"""Steps from an image to a row of named features."""

from sktexture.descriptors._glcm import GLCM

__all__ = ["GLCM"]
