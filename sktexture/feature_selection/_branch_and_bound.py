"""The exact selector."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from sktexture._core.params import check_option
from sktexture._core.types import Array
from sktexture.decomposition._scatter import ClassScatter
from sktexture.decomposition._table import check_count, check_table
from sktexture.feature_selection._tree import search


class BranchAndBoundSelector(SelectorMixin, BaseEstimator):
    """Keep the subset of features that best separates the classes.

    Parameters
    ----------
    n_features_to_select : int or None, default=None
        The subset's size. None is half of the features, and at most 10.
    criterion : "mahalanobis", default="mahalanobis"
        The measure of separation.
    max_nodes : int, default=3_000_000
        The search's budget.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sktexture.feature_selection import BranchAndBoundSelector
    >>> selector = BranchAndBoundSelector(5).fit(*load_breast_cancer(return_X_y=True))
    >>> selector.get_support(indices=True), selector.is_optimal_
    (array([ 2,  7, 20, 21, 23]), True)
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        criterion: str = "mahalanobis",
        max_nodes: int = 3_000_000,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.criterion = criterion
        self.max_nodes = max_nodes

    def fit(self, X: Any, y: Any) -> Self:
        """Find the best subset of the features `X` for the class labels `y`."""
        check_option(self.criterion, "criterion", ["mahalanobis"])
        check_scalar(self.max_nodes, "max_nodes", int, min_val=1)
        scatter = ClassScatter(check_table(self, X, reset=True), y)
        width = self.n_features_in_
        size = min(10, max(1, width // 2))
        if self.n_features_to_select is not None:
            reason = f"X has {width} feature(s)"
            size = check_count(
                self.n_features_to_select, "n_features_to_select", width, reason
            )
        within = scatter.within_factor.T @ scatter.within_factor + 1e-6 * np.eye(width)
        between = scatter.between_factor.T @ scatter.between_factor
        whitener = np.linalg.inv(np.linalg.cholesky(within))
        whitened = whitener @ scatter.between_factor.T
        weights = whitener.T @ whitened
        schur, inverse = np.zeros((2, size, 2, width, width))
        schur[0] = within, between
        inverse[0] = whitener.T @ whitener, weights @ weights.T
        bound = np.full(size, np.vdot(whitened, whitened))
        free, best = np.tile(np.arange(width), (size, 1)), np.arange(size)
        self.n_nodes_, depth = search(schur, inverse, free, bound, best, self.max_nodes)
        block = np.ix_(best, best)
        self.score_ = float(np.trace(np.linalg.solve(within[block], between[block])))
        self.is_optimal_ = depth < 0
        self.upper_bound_ = float(bound[: depth + 1].max(initial=self.score_))
        self.support_: Array = np.zeros(width, bool)
        self.support_[best] = True
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
