"""Steps that project a table of features onto a few axes."""

from sktexture.decomposition._lda import FisherLDA
from sktexture.decomposition._pca import StandardizedPCA

__all__ = ["FisherLDA", "StandardizedPCA"]
