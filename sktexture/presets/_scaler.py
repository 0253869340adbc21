"""The default classifier's scaler."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktexture._core.types import Array
from sktexture.decomposition._scatter import encode_classes
from sktexture.decomposition._table import check_table

# The overall variance counts as this many samples, which matters in tiny classes.
_PRIOR_SAMPLES = 2
# The least variance of a column, as a share of the mean over all columns.
_FLOOR = 0.01


class WithinClassScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Centre each column, and divide it by its spread within the classes.

    So a column weighs more, the better it separates the classes. A floor under the
    spread keeps a bin that was nearly empty in training from outweighing the rest.

    Attributes
    ----------
    mean_, scale_ : array of shape (n_features,)
        What is taken from each column, and what it is then divided by.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn each column's mean and scale."""
        table = check_table(self, X, reset=True)
        classes, codes = encode_classes(y, len(table))
        scatter = sum(
            np.count_nonzero(codes == code) * table[codes == code].var(axis=0)
            for code in range(len(classes))
        )
        scatter += _PRIOR_SAMPLES * table.var(axis=0)
        variances = scatter / (len(table) - len(classes) + _PRIOR_SAMPLES)
        self.mean_ = table.mean(axis=0)
        self.scale_ = np.sqrt(variances + (_FLOOR * variances.mean() or 1))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the scaled table."""
        check_is_fitted(self)
        table: Array = check_table(self, X, reset=False) - self.mean_
        table /= self.scale_
        return table
