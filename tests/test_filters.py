import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import filters

from sktexture import ROI, TextureMap
from sktexture.base import UndefinedFeatureWarning
from sktexture.descriptors import Gabor, Laws
from tests.reference import filters as reference
from tests.suite import DescriptorChecks
from tests.support import blob, random_roi, texture


class TestGabor(DescriptorChecks):
    estimator = Gabor()


class TestGaborAggregated(DescriptorChecks):
    estimator = Gabor(0.3, 8, "all", "mean_range", bandwidth=2, channels="each")


class TestLaws(DescriptorChecks):
    estimator = Laws()


def named(descriptor, sample):
    row = descriptor.fit_transform([sample])[0]
    return dict(zip(descriptor.get_feature_names_out(), row, strict=True))


@pytest.mark.parametrize(("frequency", "bandwidth"), [(0.5, 1), (0.2, 1), (0.1, 2.5)])
def test_gabor_equals_the_reference(rng, frequency, bandwidth):
    image, mask = texture(rng, (37, 50)), blob(rng, (37, 50))
    gabor = Gabor(frequency, 6, "all", bandwidth=bandwidth)
    expected = [
        reference.gabor(image, mask, frequency, degrees, bandwidth)
        for degrees in range(0, 180, 30)
    ]
    assert_allclose(gabor.fit_transform([ROI(image, mask)])[0], np.ravel(expected))


def test_gabor_equals_scikit_image_away_from_borders(rng):
    image = texture(rng, (30, 600)).astype(float)
    reach = len(filters.gabor_kernel(0.25, np.pi / 4)) // 2
    # scikit-image's angles run clockwise on screen.
    magnitude = np.hypot(*filters.gabor(image - image.mean(), 0.25, -np.pi / 4))
    whole = magnitude[reach:-reach, reach:-reach]
    ours = named(Gabor(bandwidth=1), image)
    assert_allclose(ours["gabor_mean_f0p25_a45"], whole.mean())
    assert_allclose(ours["gabor_std_f0p25_a45"], whole.std())


def test_gabor_finds_the_frequency_and_direction_of_a_wave():
    down, right = np.mgrid[:48, :48]
    ours = named(Gabor(), np.cos(2 * np.pi * 0.16 * (right - down) / np.sqrt(2)))
    assert max(ours, key=ours.get) == "gabor_mean_f0p16_a45"


def test_only_the_filters_that_do_not_fit_are_undefined(rng):
    with pytest.warns(UndefinedFeatureWarning, match="Sample 0"):
        row = Gabor(features="mean").fit_transform([texture(rng, (10, 10))])[0]
    assert_array_equal(np.isnan(row), np.arange(12) >= 8)


@pytest.mark.parametrize("side", [15, 16, 23])
def test_the_default_filters_fit_small_tiles(rng, side):
    assert (Gabor().fit_transform([texture(rng, (side, side))]) > 0).all()


@pytest.mark.filterwarnings("ignore::sktexture.base.UndefinedFeatureWarning")
def test_the_default_filters_fit_the_default_window(rng):
    maps = TextureMap(Gabor()).fit_transform(texture(rng, (24, 24)))
    assert (maps[7:-7, 7:-7] > 0).all()
    assert np.isfinite(maps[5:-5, 5:-5]).all()


@pytest.mark.filterwarnings("ignore::sktexture.base.UndefinedFeatureWarning")
def test_laws_equals_the_reference(rng):
    samples = [random_roi(rng, 256, largest=16) for _ in range(20)]
    for image, mask in [*samples, (texture(rng), blob(rng))]:
        expected = reference.laws(image, mask)
        apart = named(Laws(aggregate=None), ROI(image, mask))
        assert len(apart) == 24
        assert_allclose(list(apart.values()), [expected[name] for name in apart])


def test_laws_averages_each_mask_with_its_transpose(rng):
    image = texture(rng)
    apart, merged = named(Laws(aggregate=None), image), named(Laws("LESR"), image)
    assert (len(merged), len(named(Laws(), image))) == (9, 14)
    assert_allclose(merged["laws_e5r5"], (apart["laws_e5r5"] + apart["laws_r5e5"]) / 2)


@pytest.mark.parametrize("descriptor", [Gabor(aggregate="mean_range"), Laws()])
def test_brightness_and_quarter_turns_change_nothing(rng, descriptor):
    image = texture(rng).astype(np.uint16)
    table = descriptor.fit_transform([image, image + 60000, np.rot90(image), 3 * image])
    assert_allclose(table, np.outer([1, 1, 1, 3], table[0]))


@pytest.mark.parametrize(
    ("descriptor", "message"),
    [
        (Gabor(frequencies=8), "1 / wavelength"),
        (Gabor(frequencies=(0.1, 0.1)), "different numbers"),
        (Gabor(frequencies=1e-5), "1,500 pixels across"),
        (Gabor(bandwidth=0), "bandwidth must be"),
        (Gabor(n_orientations=0), "n_orientations"),
        (Gabor(features="phase"), "features must be"),
        (Gabor(aggregate="merge"), "aggregate must be"),
        (Laws(vectors="L"), "vectors must be"),
        (Laws(vectors="LEE"), "vectors must be"),
        (Laws(vectors="LEX"), "vectors must be"),
        (Laws(vectors=5), "vectors must be"),
    ],
)
def test_bad_parameters_are_refused(rng, descriptor, message):
    with pytest.raises(ValueError, match=message):
        descriptor.fit([texture(rng)])
