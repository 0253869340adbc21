"""The default classifier's last step."""

from collections.abc import Iterator
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_scalar, gen_batches
from sklearn.utils.validation import check_is_fitted

from sktexture._core.params import check_positive
from sktexture._core.types import Array
from sktexture.decomposition._scatter import encode_classes
from sktexture.decomposition._table import check_table

_PENALTIES = np.logspace(-3, 0, 7)
_MOST_TUNING_SAMPLES = 2000
_SHARPNESS_BOUNDS = (1.0, 100.0)
_BLOCK = 1024
# Added to the kernel's diagonal, so that equal samples leave it positive definite.
_JITTER = 1e-8


class KernelRidgeClassifier(ClassifierMixin, BaseEstimator):
    """Ridge regression of the class indicators, with a Gaussian kernel.

    Its leave-one-out scores have a closed form, which works from two samples a class
    up. They choose the penalty, and how sharply a softmax turns scores into
    probabilities; so the likeliest class is always the predicted one.

    Parameters
    ----------
    gamma : float, default=0.25
        The kernel is ``exp(-gamma * distance ** 2)``. This suits rows of length 1.
    max_landmarks : int, default=6000
        The most samples that the kernel is centred on. Further samples still count in
        the fit (Nyström's method), at a cost in time that is linear in their number.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels.
    alpha_, sharpness_ : float
        The penalty, and the factor on the scores in the softmax.
    landmarks_ : array of shape (n_landmarks, n_features)
        The centres of the kernel.
    dual_coef_ : array of shape (n_landmarks, n_classes)
        Each landmark's weight in each class's score.
    intercept_ : array of shape (n_classes,)
        Each class's share of the training samples.
    """

    def __init__(self, gamma: float = 0.25, max_landmarks: int = 6000) -> None:
        self.gamma = gamma
        self.max_landmarks = max_landmarks

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the penalty and the sharpness, and fit the scores."""
        check_positive(self.gamma, "gamma")
        check_scalar(self.max_landmarks, "max_landmarks", Integral, min_val=1)
        table = check_table(self, X, reset=True)
        self.classes_, codes = encode_classes(y, len(table))
        indicators = np.eye(len(self.classes_))[codes]
        self.intercept_ = indicators.mean(axis=0)
        targets = indicators - self.intercept_

        some = _draw(codes, _MOST_TUNING_SAMPLES)
        self.alpha_, self.sharpness_ = _tune(
            rbf_kernel(table[some], gamma=self.gamma), indicators[some]
        )
        self.landmarks_ = table[_draw(codes, self.max_landmarks)]
        if len(self.landmarks_) == len(table):
            self.dual_coef_ = linalg.cho_solve((self._root(self.alpha_), True), targets)
        else:
            self.dual_coef_ = self._solve_on_landmarks(table, targets)
        return self

    def _root(self, diagonal: float) -> Array:
        """Return the Cholesky factor of the landmarks' kernel, its diagonal raised."""
        kernel = rbf_kernel(self.landmarks_, gamma=self.gamma)
        kernel.flat[:: len(kernel) + 1] += diagonal
        return np.asarray(linalg.cholesky(kernel.T, lower=True, overwrite_a=True))

    def _solve_on_landmarks(self, table: Array, targets: Array) -> Array:
        """Solve the ridge problem in coordinates that whiten the landmarks' kernel."""
        root = self._root(_JITTER)
        normal = self.alpha_ * np.eye(len(root))
        moments = np.zeros((len(root), targets.shape[1]))
        for rows, kernel in self._kernel_blocks(table):
            coordinates = linalg.solve_triangular(root, kernel.T, lower=True)
            normal += coordinates @ coordinates.T
            moments += coordinates @ targets[rows]
        weights = linalg.cho_solve(
            linalg.cho_factor(normal.T, overwrite_a=True), moments
        )
        return np.asarray(linalg.solve_triangular(root, weights, "T", lower=True))

    def _kernel_blocks(self, table: Array) -> Iterator[tuple[slice, Array]]:
        for rows in gen_batches(len(table), _BLOCK):
            yield rows, rbf_kernel(table[rows], self.landmarks_, gamma=self.gamma)

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        table = check_table(self, X, reset=False)
        blocks = [kernel @ self.dual_coef_ for _, kernel in self._kernel_blocks(table)]
        return np.asarray(self.sharpness_ * (np.vstack(blocks) + self.intercept_))

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's score; for two classes, the log odds of the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's probability, in the order of `classes_`."""
        return np.asarray(special.softmax(self._scores(X), axis=1))

    def predict(self, X: ArrayLike) -> Array:
        """Return the likeliest class of each sample."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _draw(codes: Array, count: int) -> Array:
    """Return up to `count` samples, in order, taken from each class in turn."""
    turns, random = np.empty(len(codes)), np.random.default_rng(0)
    for code, size in enumerate(np.bincount(codes)):
        turns[codes == code] = random.permutation(size)
    return np.sort(np.argsort(turns, kind="stable")[:count])


def _tune(kernel: Array, indicators: Array) -> tuple[float, float]:
    """Return the penalty and the sharpness with the least leave-one-out log loss."""
    values, vectors = linalg.eigh(kernel, driver="evd")
    projected = vectors.T @ (indicators - indicators.mean(axis=0))
    squares = vectors**2
    # As in Platt's scaling, softened labels keep a few samples from proving certainty.
    doubt = 1 / (len(indicators) + 2)
    labels = (1 - doubt) * indicators + doubt / indicators.shape[1]

    def loss(sharpness: float, scores: Array) -> float:
        return -float(np.sum(labels * special.log_softmax(sharpness * scores, axis=1)))

    trials = []
    for penalty in _PENALTIES.tolist():
        inverses = 1 / (np.maximum(values, 0) + penalty)
        # A left-out sample's residual is its coefficient over (K + αI)⁻¹'s diagonal.
        residuals = vectors @ (inverses[:, None] * projected)
        residuals /= (squares @ inverses)[:, None]
        best = optimize.minimize_scalar(
            loss, bounds=_SHARPNESS_BOUNDS, args=(indicators - residuals,)
        )
        trials.append((best.fun, penalty, float(best.x)))
    return min(trials)[1:]
