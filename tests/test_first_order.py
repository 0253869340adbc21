import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from skimage import data
from skimage.measure import shannon_entropy

from sktexture import ROI
from sktexture.base import UndefinedFeatureWarning
from sktexture.descriptors import FirstOrder, LevelHistogram
from tests.reference import first_order as reference
from tests.reference.levels import quantize
from tests.suite import DescriptorChecks
from tests.support import random_roi

quiet = pytest.mark.filterwarnings("ignore::sktexture.base.UndefinedFeatureWarning")


class TestFirstOrder(DescriptorChecks):
    estimator = FirstOrder()


class TestFirstOrderWithEveryFeature(DescriptorChecks):
    estimator = FirstOrder("all", channels="each")


class TestLevelHistogram(DescriptorChecks):
    estimator = LevelHistogram()


def expected_row(values, levels, n_levels, names):
    if len(values) == 0:
        return [np.nan] * len(names)
    known = reference.statistics(values)
    known |= reference.histogram_statistics(levels, n_levels)
    return [known[name] for name in names]


@quiet
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        (np.uint8, 0, 3),
        (np.uint8, 0, 256),
        (np.uint16, 900, 930),
        (np.uint16, 0, 65536),
        (np.int16, -1000, 1000),
        (np.float32, -1, 2),
        (np.float64, 0, 1),
    ],
)
def test_first_order_equals_the_reference(rng, dtype, low, high):
    masks = [random_roi(rng, 2, largest=20)[1] for _ in range(25)]
    images = [rng.uniform(low, high, mask.shape).astype(dtype) for mask in masks]
    step = FirstOrder("all", levels=7, value_range=(low, high))
    table = step.fit_transform(list(map(ROI, images, masks)))
    for row, image, mask in zip(table, images, masks, strict=True):
        levels = quantize(image[mask], 7, low, high)
        expected = expected_row(image[mask], levels, 7, step.features_)
        assert_allclose(row, expected, rtol=1e-8, atol=1e-9)


@quiet
@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("bin_width", [None, 1])
def test_level_histogram_equals_the_reference(rng, ndim, bin_width):
    samples = [random_roi(rng, 6, ndim, largest=5) for _ in range(60)]
    step = LevelHistogram(6, (0, 5), bin_width=bin_width)
    table = step.fit_transform([ROI(*one, spacing=(1,) * ndim) for one in samples])
    for row, (image, mask) in zip(table, samples, strict=True):
        levels = image[mask] + 1
        top = levels.max(initial=1) if bin_width else 6
        expected = expected_row(levels, levels, top, step.features_)
        assert_allclose(row, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("step", [FirstOrder("all"), LevelHistogram()])
def test_each_feature_alone_is_its_column_of_the_full_set(step):
    X = [data.brick()[:30, :30], data.grass()[:9, :8]]
    table = step.fit_transform(X)
    for column, name in zip(table.T, step.features_, strict=True):
        assert_array_equal(type(step)(features=[name]).fit_transform(X)[:, 0], column)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_large_image_gives_the_same_counted_or_not(rng, n_jobs):
    image = np.tile(data.gravel(), (2, 1))
    mask = rng.random(image.shape) < 0.9
    mask[400:900, 1:] = False
    step = FirstOrder("all", n_jobs=n_jobs)
    counted, as_floats = (
        step.fit_transform([ROI(one, mask)]) for one in (image, image * 1.0)
    )
    assert_allclose(counted, as_floats)
    assert_allclose(counted[0, :2], [image[mask].mean(), image[mask].var()])


def test_equals_scipy_and_scikit_image():
    image = data.gravel()
    theirs = [image.mean(), image.var(), stats.skew(image, None)]
    theirs += [stats.kurtosis(image, None), shannon_entropy(image)]
    step = FirstOrder(["mean", "variance", "skewness", "kurtosis", "entropy"])
    assert_allclose(step.fit_transform([image])[0], theirs)
    assert step.fit_transform([image / 255])[0, -1] == pytest.approx(theirs[-1])


@pytest.mark.parametrize("step", [FirstOrder("all"), LevelHistogram()])
def test_slices_are_pooled_or_averaged(rng, step):
    volume = rng.integers(0, 256, (4, 9, 8), np.uint8)
    mask = rng.random(volume.shape) < 0.8
    mask[1] = False
    X = [ROI(volume, mask, spacing=(1, 1, 1))]
    pooled = step.fit_transform([volume[mask][None]])
    apart = step.fit_transform([ROI(volume[z], mask[z]) for z in (0, 2, 3)])
    for slices, expected in ((None, pooled), ("merge", pooled), ("mean", apart)):
        row = type(step)(features="all", slices=slices).fit_transform(X)[0]
        assert_allclose(row, expected.mean(axis=0))


@quiet
def test_an_empty_roi_on_several_threads():
    assert np.isnan(FirstOrder(n_jobs=2).fit_transform([np.full((3, 3), np.nan)])).all()


def test_a_constant_fraction_has_no_spread():
    row = FirstOrder("moments").fit_transform([np.full((7, 13), 0.1)])[0]
    assert row.tolist() == [0.1, 0, 0, 0]


def test_a_large_offset_costs_no_precision(rng):
    image = rng.integers(0, 9, (30, 30)).astype(float)
    near, far = FirstOrder("moments").fit_transform([image, image + 1e9])
    assert_allclose(far[1:], near[1:], atol=1e-6)


def test_variation_about_a_mean_of_zero_is_undefined():
    with pytest.warns(UndefinedFeatureWarning, match="Sample 0"):
        row = FirstOrder(["coefficient_of_variation"]).fit_transform([[[-1, 1]]])
    assert np.isnan(row).all()


def test_only_the_entropy_ties_first_order_to_a_scale():
    image = data.brick()[:20, :20]
    assert FirstOrder(["maximum"]).fit([image]).transform([image / 255]) < 1
    with pytest.raises(ValueError, match="value_range"):
        FirstOrder(["entropy"]).fit([image]).transform([image / 255])


@pytest.mark.parametrize("family", [FirstOrder, LevelHistogram])
def test_an_unknown_feature_is_refused_with_the_choices(family):
    with pytest.raises(ValueError, match=r"percentile_90.*Got \['average'\]"):
        family(features=["average"]).fit([np.eye(3)])


@pytest.mark.parametrize("slices", [None, "merge"])
@pytest.mark.parametrize(
    "bins", [{"levels": 6, "value_range": (1, 6)}, {"bin_width": 1}]
)
@pytest.mark.parametrize(
    ("cls", "family"), [(FirstOrder, "statistics"), (LevelHistogram, "histogram")]
)
def test_the_ibsi_phantom(data_dir, cls, family, bins, slices):
    phantom = json.loads((data_dir / "ibsi/phantom.json").read_text())
    roi = ROI(phantom["image"], phantom["mask"], spacing=phantom["spacing_mm"])
    table = pd.read_csv(data_dir / "ibsi/reference_values.csv")
    table = table[table.family == family]
    row = cls(features="ibsi", slices=slices, **bins).fit_transform([roi])[0]
    assert (abs(row - table.value) <= np.maximum(table.tolerance, table.rounding)).all()
