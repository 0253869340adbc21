import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktexture import ROI
from sktexture.datasets import load_textures, make_noise_textures
from sktexture.descriptors import GLCM, RunLength
from sktexture.inspection import first_order_sensitivity
from sktexture.preprocessing import SigmaNormalizer
from tests.support import blob


@pytest.fixture(scope="module")
def X():
    return load_textures(size=64, vary_lighting=False).images[::4]


def scores(transformer, X):
    result = first_order_sensitivity(transformer, X)
    return pd.DataFrame(result).set_index("feature_names")


def test_known_answers_for_any_extractor():
    def describe(stack):
        assert stack.dtype == np.uint8
        area = np.full(len(stack), stack[0].size)
        return np.c_[stack.mean(axis=(1, 2)), np.ptp(stack, axis=(1, 2)), area]

    X = np.array([[[0, 40]] * 2, [[80, 200]] * 2], np.uint8).repeat(2, 1)
    table = scores(FunctionTransformer(describe), np.tile(X, 2))
    # The means differ by ±60 and move by 15 and 25; the ranges of 40 and 120 halve.
    moved = np.sqrt((15**2 + 25**2) / 2)
    expected = [[moved / 60, 0, 0], [0, np.sqrt(2000) / 40, 0], [0, 0, np.inf]]
    assert_allclose(table, expected)


def test_sum_average_follows_brightness_and_correlation_does_not(X):
    table = scores(GLCM(levels=64), X)
    assert table.brightness["glcm_sum_average_d1"] > 1
    assert table.contrast["glcm_contrast_d1"] > 0.5
    assert table.loc["glcm_correlation_d1", ["brightness", "contrast"]].max() < 0.05


@pytest.mark.parametrize("kind", ["uint8", "fractions", "masked", "rgb"])
def test_a_normalizer_removes_brightness_and_most_of_contrast(X, rng, kind):
    X = {
        "uint8": X,
        "fractions": X / 255,
        "masked": [ROI(image, blob(rng, image.shape)) for image in X],
        "rgb": np.stack([X] * 3, axis=-1),
    }[kind]
    table = scores(make_pipeline(SigmaNormalizer(), GLCM()), X)
    assert table.brightness.max() < 1e-3
    assert table.contrast.median() < 0.1


def test_a_shift_of_whole_levels_does_not_pass_for_invariance(X):
    X = X.clip(0, 240)
    X[0, 0, :2] = 0, 240  # a tenth of the range is three levels of 8 values
    assert scores(GLCM(), X).brightness["glcm_asm_d1"] > 0.05


def test_raw_non_uniformity_follows_size(X):
    table = scores(RunLength(features="ibsi"), X)
    raw = table["size"].filter(regex="uniformity$")
    assert len(raw) == 2
    assert raw.min() > 1 > table["size"].filter(like="uniformity_normalized").max()


def test_neither_argument_is_changed(X):
    glcm, original = GLCM(), X.copy()
    first_order_sensitivity(glcm, X)
    assert not hasattr(glcm, "value_range_")
    assert_array_equal(X, original)


def test_bad_arguments(X):
    with pytest.raises(ValueError, match="at least two"):
        first_order_sensitivity(GLCM(), X[:1])
    with pytest.raises(ValueError, match="contrast"):
        first_order_sensitivity(GLCM(), X, contrast=2)


@pytest.mark.parametrize(
    ("kind", "means", "deviations"),
    [
        ("N1", (100, 100), (20, 20)),
        ("N2", (85, 115), (20, 20)),
        ("N3", (100, 100), (15, 25)),
    ],
)
def test_noise_textures(kind, means, deviations):
    X, y = make_noise_textures(kind, random_state=0)
    assert (X.shape, X.dtype) == ((20, 64, 64), np.uint8)
    assert_allclose([X[y == k].mean() for k in (0, 1)], means, atol=0.3)
    assert_allclose([X[y == k].std() for k in (0, 1)], deviations, atol=0.3)
