"""The main job, from images to a fitted search."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from sktexture import ROI, make_texture_search, tile
from sktexture.datasets import load_folder, load_textures, make_noise_textures
from sktexture.decomposition import FisherLDA
from sktexture.descriptors import GLCM
from sktexture.feature_selection import BranchAndBoundSelector
from sktexture.preprocessing import PercentileNormalizer, SigmaNormalizer
from tests.support import blob, texture

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def search_by_hand(**params):
    model = Pipeline(
        [
            ("norm", SigmaNormalizer()),
            ("glcm", GLCM()),
            ("select", BranchAndBoundSelector(n_features_to_select=6)),
            ("lda", FisherLDA()),
            ("knn", KNeighborsClassifier()),
        ]
    )
    grid = {
        "norm": ["passthrough", SigmaNormalizer(), PercentileNormalizer()],
        "glcm__distances": [(1,), (1, 2)],
    }
    return GridSearchCV(model, grid, cv=FOLDS, error_score="raise", **params)


@pytest.fixture(scope="module")
def textures():
    return load_textures(size=64, return_X_y=True)


def test_lighting_varies_by_seed_and_not_by_class():
    data = load_textures()
    assert list(data.target_names) == ["brick", "grass", "gravel"]
    assert_array_equal(data.images, load_textures().images)
    assert (data.images != load_textures(random_state=1).images).any()
    brightness = data.images.mean(axis=(1, 2)).reshape(3, -1)
    assert np.ptp(brightness.mean(axis=1)) < 5 < brightness.std(axis=1).min()


def test_normalizing_wins_under_varied_lighting():
    search = make_texture_search().fit(*load_textures(return_X_y=True))
    assert len(search.cv_results_["params"]) == 9
    assert "passthrough" not in search.best_params_.values()
    assert search.best_score_ > 0.9


def test_a_fitted_search_pickles_and_names_its_features(textures):
    X, y = textures
    search = make_texture_search([2]).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    selected = search.best_estimator_[:-2].get_feature_names_out()
    assert len(selected) == 6
    assert all(name.startswith("glcm_") and name.endswith("_d2") for name in selected)


def test_the_default_folds_keep_groups_together(rng):
    images = [texture(rng, (96, 96)) for _ in range(24)]
    X, y, groups = tile(images, np.arange(24) % 3, size=32)
    search = make_texture_search([1])
    for train, test in search.cv.split(X, y, groups):
        assert not set(groups[train]) & set(groups[test])
    assert search.fit(X, y, groups=groups).best_score_ < 0.5


def test_processes_give_the_same_on_masked_ragged_images(textures, rng):
    crops = [
        image[: rng.integers(40, 65), : rng.integers(40, 65)] for image in textures[0]
    ]
    X = [ROI(crop, blob(rng, crop.shape)) for crop in crops]
    serial, parallel = (search_by_hand(n_jobs=n).fit(X, textures[1]) for n in (1, 2))
    scores = serial.cv_results_["mean_test_score"]
    assert_allclose(parallel.cv_results_["mean_test_score"], scores)
    assert serial.best_score_ > 0.95


def test_processes_take_a_large_stack_read_only():
    X, y = load_textures(return_X_y=True)
    assert search_by_hand(n_jobs=2).fit(X.astype(float), y).best_score_ > 0.9


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_tables_through_the_whole_pipeline(textures, library):
    X, y = pd.Series(list(textures[0])), textures[1]
    model = search_by_hand().estimator.set_output(transform=library).fit(X, y)
    assert model[:3].transform(X).shape == (len(X), 6)
    assert all(name.startswith("glcm_") for name in model[:2].transform(X).columns)
    assert model.score(X, y) > 0.95


def test_one_class_is_refused(textures):
    with pytest.raises(ValueError, match=r"(one|1) class"):
        make_texture_search().fit(textures[0][:20], textures[1][:20])


@pytest.mark.parametrize(("name", "least"), [("kth_tips", 0.8), ("neu", 0.85)])
def test_real_images(data_dir, name, least):
    X, y = load_folder(data_dir / name, return_X_y=True)
    assert make_texture_search([1], cv=3).fit(X, y).best_score_ > least


@pytest.mark.parametrize("reducer", [StandardScaler(), FisherLDA()], ids=["raw", "lda"])
@pytest.mark.parametrize("storage", ["uint8", "float", "16-bit"])
@pytest.mark.parametrize("kind", ["N2", "N3"])
def test_normalizing_removes_false_texture(kind, storage, reducer):
    """Materka's experiment: noise that differs only in its mean, or its variance."""
    X, y = make_noise_textures(kind, 100, random_state=0)
    X = {"uint8": X, "float": X / 255, "16-bit": X * np.uint16(257)}[storage]

    def accuracy(normalizer):
        features = make_pipeline(normalizer, GLCM(levels=64)).fit_transform(X)
        model = make_pipeline(reducer, KNeighborsClassifier(1))
        return cross_val_score(model, features, y, cv=FOLDS).mean()

    assert accuracy("passthrough") > 0.95
    assert accuracy(SigmaNormalizer()) == pytest.approx(0.5, abs=0.13)
    assert accuracy(PercentileNormalizer()) == pytest.approx(0.5, abs=0.13)
    if kind == "N3":
        assert accuracy(SigmaNormalizer(dither=False)) > 0.95
