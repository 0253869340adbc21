import numpy as np
import pytest
from scipy.linalg import eigh
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sktexture.datasets import load_textures
from sktexture.decomposition import FisherLDA, StandardizedPCA
from sktexture.descriptors import GLCM
from sktexture.preprocessing import SigmaNormalizer
from tests.support import needs

X, Y = load_wine(return_X_y=True)


def assert_same_axes(actual, expected, atol=1e-6):
    signs = np.sign(np.sum(actual * expected, axis=0))
    np.testing.assert_allclose(actual * signs, expected, atol=atol)


def residuals(X, y):
    return X - np.array([X[y == label].mean(axis=0) for label in y])


@pytest.mark.parametrize("n_components", [None, 3, 0.9])
@pytest.mark.parametrize("table", [X, X[:40]], ids=["tall", "short"])
def test_pca_equals_a_scaler_and_pca(table, n_components):
    expected = make_pipeline(StandardScaler(), PCA(n_components)).fit_transform(table)
    assert_same_axes(StandardizedPCA(n_components).fit_transform(table), expected)


def test_pca_ignores_constant_columns_and_inverts():
    table = np.column_stack([X, np.full(len(X), 0.1)])
    pca = StandardizedPCA().fit(table)
    assert_same_axes(pca.transform(table)[:, :13], StandardizedPCA().fit_transform(X))
    np.testing.assert_allclose(pca.inverse_transform(pca.transform(table)), table)


def test_pca_refuses_a_constant_table():
    with pytest.raises(ValueError, match="No column of X varies"):
        StandardizedPCA().fit(np.ones((5, 3)))


def test_lda_without_shrinkage_equals_scikit_learn():
    ours = FisherLDA(shrinkage=None).fit(X, Y)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(X, Y)
    expected = theirs.transform(X)
    assert_same_axes(ours.transform(X), expected - expected.mean(axis=0))
    np.testing.assert_allclose(
        ours.explained_variance_ratio_, theirs.explained_variance_ratio_
    )
    within = np.cov(residuals(ours.transform(X), Y).T, bias=True)
    np.testing.assert_allclose(within, np.eye(2), atol=1e-6)


@pytest.mark.parametrize(
    "rows", [slice(None), slice(0, None, 18)], ids=["tall", "wide"]
)
def test_lda_with_shrinkage_and_priors_solves_the_eigenproblem(rows):
    table, y, priors = X[rows], Y[rows], np.array([0.6, 0.1, 0.3])
    groups = [table[y == label] for label in range(3)]
    means = np.array([group.mean(axis=0) for group in groups])
    within = np.tensordot(priors, [np.cov(one.T, bias=True) for one in groups], 1)
    between = np.cov(means.T, aweights=priors, bias=True)
    axes = eigh(between, 0.7 * within + 0.3 * np.diag(np.diag(within)))[1][:, :-3:-1]
    lda = FisherLDA(shrinkage=0.3, priors=[6, 1, 3]).fit(table, y)
    assert_same_axes(lda.transform(table), (table - priors @ means) @ axes)
    assert_same_axes(lda.weights_.T, axes * np.sqrt(np.diag(within))[:, None])


def test_auto_shrinkage_is_the_square_of_ledoit_wolf():
    within = residuals(X, Y)
    expected = ledoit_wolf_shrinkage(within / within.std(axis=0)) ** 2
    assert FisherLDA().fit(X, Y).shrinkage_ == pytest.approx(expected)


@pytest.mark.parametrize("step", [FisherLDA(), FisherLDA(1, 0.5), StandardizedPCA(3)])
def test_units_do_not_matter(rng, step):
    rescaled = (X + 100) * 10.0 ** rng.integers(-200, 200, X.shape[1])
    expected = step.fit_transform(X, Y)
    np.testing.assert_allclose(step.fit_transform(rescaled, Y), expected, atol=1e-8)


HARD = {
    "constant column": (np.column_stack([X, np.full(len(X), 0.1)]), Y),
    "duplicated columns": (np.column_stack([X, 2 * X]), Y),
    "a column that is the label": (np.column_stack([X, Y]), Y),
    "rank one": (np.outer(X[:, 6] - 3 * Y, [1, 2, 3]), Y),
    "more columns than rows": (X[::20], Y[::20]),
    "a class of one": (X[:131], Y[:131]),
    "classes of one": (X[::70], Y[::70]),
}


@pytest.mark.parametrize("shrinkage", ["auto", None])
@pytest.mark.parametrize("case", HARD)
def test_lda_on_singular_data(case, shrinkage):
    table, y = HARD[case]
    projected = FisherLDA(shrinkage=shrinkage).fit_transform(table, y)
    assert projected.shape == (len(y), 2)
    means = np.array([projected[y == label].mean(axis=0) for label in range(3)])
    nearest = np.linalg.norm(projected[:, None] - means, axis=2).argmin(axis=1)
    assert np.mean(nearest == y) > 0.97


def test_lda_of_a_constant_table_is_zero():
    assert not FisherLDA().fit_transform(np.ones_like(X), Y).any()


def test_feature_weights_by_name():
    needs("pandas")
    frame = load_wine(as_frame=True).data
    lda = FisherLDA().fit(frame, Y)
    weights = lda.get_feature_weights(1)
    assert [weights[name] for name in frame] == lda.weights_[1].tolist()
    assert list(weights.values()) == sorted(weights.values(), key=abs, reverse=True)
    assert next(iter(FisherLDA().fit(X, Y).get_feature_weights())) == "x6"
    with pytest.raises(ValueError, match="from 0 to 1"):
        lda.get_feature_weights(2)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (FisherLDA(3), "3 classes.*at most 2"),
        (FisherLDA(0), "positive integer"),
        (FisherLDA(shrinkage=2), "from 0 to 1"),
        (FisherLDA(shrinkage="none"), "'auto'"),
        (FisherLDA(priors=[1, 1]), "each of the 3 classes"),
        (FisherLDA(priors=[1, 1, 0]), "positive number"),
        (StandardizedPCA(14), "at most 13"),
        (StandardizedPCA(1.5), "between 0 and 1"),
    ],
)
def test_bad_parameters(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit(X, Y)


@pytest.mark.parametrize(
    "step",
    [
        FastICA(4, random_state=0, tol=1e-2),
        LocallyLinearEmbedding(n_neighbors=20, n_components=4, random_state=0),
        Isomap(n_neighbors=40, n_components=4),
        RFE(LinearDiscriminantAnalysis(), n_features_to_select=3),
        SequentialFeatureSelector(KNeighborsClassifier(), n_features_to_select=2, cv=2),
    ],
    ids=lambda step: type(step).__name__,
)
def test_scikit_learn_steps_drop_in(step):
    images, y = load_textures(return_X_y=True)
    steps = SigmaNormalizer(), GLCM(), StandardScaler(), step, FisherLDA()
    model = make_pipeline(*steps, KNeighborsClassifier())
    assert cross_val_score(model, images, y, cv=2, error_score="raise").mean() > 0.7
