from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import data
from sklearn.pipeline import make_pipeline

from sktexture import ROI, make_mazda_features
from sktexture.preprocessing import SigmaNormalizer
from tests.support import H, save_pngs


def tiles(side):
    return [image[:side, :side] for image in (data.brick(), data.grass())]


@pytest.mark.parametrize(("side", "n_wavelet"), [(64, 20), (23, 16)])
def test_the_columns_are_finite_and_plainly_named(side, n_wavelet):
    frame = (
        make_mazda_features().set_output(transform="pandas").fit_transform(tiles(side))
    )
    assert np.isfinite(frame.to_numpy()).all()
    assert frame.columns.is_unique
    assert not any("__" in name for name in frame.columns)
    assert list(Counter(name.split("_")[0] for name in frame.columns).items()) == [
        ("first", 9),
        ("gradient", 5),
        ("glrlm", 20),
        ("glcm", 220),
        ("autoregressive", 5),
        ("haar", n_wavelet),
    ]


@pytest.mark.filterwarnings("ignore::sktexture.base.UndefinedFeatureWarning")
def test_the_levels_and_the_logarithm_are_mazdas():
    # The values 0, 4, 8 and 12 are four of 64 levels, but all in the lowest of 16.
    features = make_mazda_features(value_range=(0, 255)).set_output(transform="pandas")
    row = features.fit_transform([4 * H]).iloc[0]
    expected = {
        "first_order_mean": 5,
        "gradient_mean": 0,
        "glrlm_grey_level_nonuniformity_a0": 2.25,
        "glrlm_run_length_nonuniformity_a0": 4.75,
        "glcm_contrast_d1_a0": 0.583333,
        "glcm_entropy_d1_a0": 0.909729,
    }
    assert_allclose(row[list(expected)], list(expected.values()), atol=1e-6)
    row = features.fit_transform([16 * H]).iloc[0]
    assert row["gradient_mean"] == pytest.approx(2.119677)


def test_files_volumes_and_a_normalizer_in_front_work(tmp_path):
    X = tiles(40)
    expected = make_mazda_features().fit_transform(X)
    paths = save_pngs(X, tmp_path)
    assert_allclose(make_mazda_features(n_jobs=2).fit_transform(paths), expected)
    volume = ROI(np.stack(X), spacing=(1, 1, 1))
    row = make_mazda_features(slices="mean").fit_transform([volume])[0]
    assert_allclose(row, expected.mean(axis=0))
    normalized = make_pipeline(SigmaNormalizer(), make_mazda_features())
    assert_allclose(normalized.fit_transform(X)[:, 0], 0.5, atol=0.01)
