import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import data, filters

from sktexture import ROI
from sktexture.preprocessing import Threshold
from tests.suite import ImageTransformerChecks


class TestThreshold(ImageTransformerChecks):
    estimator = Threshold()


def find(sample, *args, **params):
    return Threshold(*args, **params).fit_transform([sample])[0].mask


def disc(radius, side=41):
    return np.hypot(*(np.indices((side, side)) - side // 2)) <= radius


@pytest.mark.parametrize("method", ["otsu", "isodata", "li", "yen", 128])
@pytest.mark.parametrize("radius", [6, 19])  # the larger covers most of the image
def test_finds_the_object_on_either_ground(method, radius):
    image = np.where(disc(radius), 200, 40).astype(np.uint8)
    assert_array_equal(find(image, method), disc(radius))
    assert_array_equal(find(255 - image, method), disc(radius))


def test_otsu_equals_scikit_image_in_any_dtype():
    coins = data.coins()
    expected = coins > filters.threshold_otsu(coins)
    for image in (coins, coins / 255, coins - 1000.0, coins.astype(np.int64) * 257):
        (roi,) = Threshold(foreground="bright").fit_transform([image])
        assert_array_equal(roi.mask, expected)
        assert_array_equal(roi.image, image, strict=True)
    assert_array_equal(find(coins, foreground="dark"), ~expected)


@pytest.mark.parametrize("margin", [0, 100])
def test_looks_inside_a_mask_and_takes_its_rim_for_the_ground(margin):
    image = np.pad(np.select([disc(5), disc(15)], [100, 140], 0), margin)
    roi = ROI(image, np.pad(disc(15), margin))
    assert_array_equal(find(roi), np.pad(disc(5), margin))


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("masked", [False, True])
def test_the_ground_holds_most_of_the_rim(rng, ndim, masked):
    for _ in range(50):
        bright = rng.random(rng.integers(2, 8, ndim)) < 0.5
        mask = rng.random(bright.shape) < (0.9 if masked else 1)
        rim = mask & ~ndimage.binary_erosion(mask)
        lead = np.where(bright, 1, -1)
        is_ground = (lead[rim].sum() or lead[mask].sum()) > 0
        roi = ROI(bright * 1.0, mask if masked else None, spacing=(1,) * ndim)
        assert_array_equal(find(roi, 0.5), mask & (bright != is_ground))


def test_cleaning_up():
    ring = disc(12) & ~disc(5)
    speckled = ring.copy()
    speckled[2, 2] = True
    assert_array_equal(find(speckled), speckled)
    assert_array_equal(find(speckled, largest=True), ring)
    assert_array_equal(find(speckled, largest=True, fill_holes=True), disc(12))


def test_colour_and_bands():
    image = np.stack([disc(5), disc(10), disc(15)], axis=-1) * np.uint8(255)
    (roi,) = Threshold().fit_transform([image])
    assert_array_equal(roi.mask, disc(10))
    assert_array_equal(roi.image, image)
    bands = ROI(np.moveaxis(image, -1, 0), channel_axis=0)
    assert_array_equal(find(bands, band=2), disc(15))
    assert_array_equal(find(bands, 200), disc(5))
    with pytest.raises(ValueError, match="Sample 0: it has 3 bands"):
        find(bands, band=3)


def test_volumes():
    cube = np.pad(np.ones((3, 4, 5), bool), 2)
    assert_array_equal(find(ROI(90 - 50 * cube, spacing=(2, 1, 1))), cube)


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_blank_image_has_no_object(value):
    assert not find(np.full((5, 5), value), largest=True).any()


@pytest.mark.parametrize(
    "params", [{"method": "best"}, {"method": np.nan}, {"foreground": 1}, {"band": "r"}]
)
def test_bad_parameters(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        find(disc(5), **params)
