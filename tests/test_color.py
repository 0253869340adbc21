import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from skimage import color
from sklearn.pipeline import make_pipeline

from sktexture import ROI
from sktexture.descriptors import GLCM, Color
from sktexture.preprocessing import ColorSpace
from tests.suite import DescriptorChecks, ImageTransformerChecks
from tests.support import blob, texture

SKIMAGE_SPACES = ["hsv", "lab", "luv", "xyz", "ycbcr", "hed"]
SPACES = [*SKIMAGE_SPACES, "opponent", "rgb"]


@pytest.fixture
def picture(rng):
    return np.stack([texture(rng) for _ in range(3)], axis=-1)


def four_dtypes(picture):
    return [picture, picture / 255, picture.astype(np.int64), picture.astype(float)]


class TestColorSpace(ImageTransformerChecks):
    estimator = ColorSpace("opponent")

    @pytest.mark.parametrize("space", SKIMAGE_SPACES)
    def test_equals_scikit_image(self, picture, space):
        (roi,) = ColorSpace(space).fit_transform([picture])
        assert (roi.channel_axis, roi.mask, roi.image.dtype) == (-1, None, np.float32)
        assert_allclose(roi.image, getattr(color, f"rgb2{space}")(picture), 1e-6, 1e-6)

    def test_memory_layouts_agree(self, step, X):
        # The check stores 8-bit values as uint16, whose depth has to be given.
        super().test_memory_layouts_agree(step.set_params(white=255), X)

    def test_hsv_where_channels_tie(self):
        cube = np.indices((3, 3, 3)).reshape(3, 3, 9).T / 2
        (roi,) = ColorSpace("hsv").fit_transform([cube])
        assert_allclose(roi.image, color.rgb2hsv(cube), 1e-6)

    def test_opponent_values(self, step):
        red_blue_grey = np.array([[[255, 0, 0], [0, 0, 255], [51, 51, 51]]], np.uint8)
        expected = [[1 / 3, 1, 0.75], [1 / 3, 0.5, 0], [0.2, 0.5, 0.5]]
        assert_allclose(step.transform([red_blue_grey])[0].image[0], expected, 1e-6)

    @pytest.mark.parametrize("space", SPACES)
    def test_one_picture_in_any_dtype(self, picture, space):
        versions = [*four_dtypes(picture), picture * np.uint16(257)]
        first, *others = ColorSpace(space).fit_transform(versions)
        for other in others:
            assert_array_equal(other.image, first.image)

    @pytest.mark.parametrize("space", SPACES)
    def test_grey_is_rgb_with_equal_channels(self, picture, space):
        grey = picture[..., 0]
        one, other = ColorSpace(space).fit_transform([grey, color.gray2rgb(grey)])
        assert_array_equal(one.image, other.image)

    @pytest.mark.parametrize("space", ["lab", "luv", "ycbcr", "opponent"])
    def test_grey_has_no_tint_for_a_descriptor_to_find(self, X, space):
        model = make_pipeline(ColorSpace(space), GLCM(features=["contrast"]))
        contrast = model.fit_transform(X)
        assert contrast[:, 0].all()
        assert not contrast[:, 1:].any()

    def test_white_can_be_given(self, step, picture):
        twelve_bit = picture * 16.0
        with pytest.raises(ValueError, match=r"Sample 1: .* white=4095"):
            step.transform([picture, twelve_bit])
        expected = step.transform([picture])
        self.assert_same(step.set_params(white=4080).transform([twelve_bit]), expected)

    @pytest.mark.parametrize("gain", [1, 16, 64])
    def test_the_depth_of_dark_uint16_is_never_guessed(self, picture, gain):
        dark, bright = picture * np.uint16(gain), picture * np.uint16(257)
        with pytest.raises(ValueError, match=r"Sample 2: .*white=65535"):
            ColorSpace("rgb").transform([bright, 0 * bright, dark])
        (roi,) = ColorSpace("rgb", white=65535).transform([dark])
        assert_allclose(roi.image, dark / 65535, 1e-6)

    def test_three_bands_are_rgb_and_others_are_refused(self, step, picture):
        volume = np.stack([picture.transpose(2, 0, 1)] * 2, axis=1)
        (roi,) = step.transform([ROI(volume, channel_axis=0, spacing=(3, 1, 1))])
        assert_array_equal(roi.image[1], step.transform([picture])[0].image)
        assert roi.spacing == (3, 1, 1)
        with pytest.raises(ValueError, match="Sample 0: it has 2 bands"):
            step.transform([ROI(picture[..., :2], channel_axis=-1)])

    @pytest.mark.parametrize("params", [{"space": "hls"}, {"white": 0}, {"white": "x"}])
    def test_bad_parameters(self, X, params):
        with pytest.raises(ValueError, match=next(iter(params))):
            ColorSpace(**params).fit(X)


class TestColor(DescriptorChecks):
    estimator = Color(features="all")

    @pytest.mark.parametrize("space", ["rgb", "lab", "hed"])
    def test_moments_equal_scipy(self, rng, picture, space):
        mask = blob(rng)
        pixels = picture[mask] / 255
        if space != "rgb":
            pixels = getattr(color, f"rgb2{space}")(pixels)
        expected = [*pixels.mean(axis=0), *pixels.std(axis=0), *stats.skew(pixels)]
        assert_allclose(Color(space).fit_transform([ROI(picture, mask)])[0], expected)

    def test_histograms_equal_numpy(self, rng, picture):
        mask = blob(rng)
        joint = np.histogramdd(picture[mask], 4, [(0, 255)] * 3)[0] / mask.sum()
        apart = [joint.sum(axis=others) for others in [(1, 2), (0, 2), (0, 1)]]
        step = Color(features=["joint_histogram", "histogram"])
        (row,) = step.fit_transform([ROI(picture, mask)])
        assert_allclose(row, np.concatenate([joint, *apart], axis=None))
        names = step.get_feature_names_out()
        assert names[6] == "color_joint_histogram_0_1_2"
        assert names[64 + 6] == "color_histogram_green_2"

    def test_hue_is_circular(self):
        reds = color.hsv2rgb(np.array([[[0.96, 1, 1], [0.02, 1, 1]]]))
        (row,) = Color("hsv").fit_transform([reds])
        assert_allclose(row[::3], [0.99, 0.03, 0], atol=1e-9)

    @pytest.mark.parametrize("space", SPACES)
    def test_one_picture_in_any_dtype(self, picture, space):
        step = Color(space, "all")
        first, *others = [step.fit_transform([one]) for one in four_dtypes(picture)]
        for other in others:
            assert_array_equal(other, first)

    @pytest.mark.parametrize("space", SPACES)
    def test_one_colour_has_no_spread(self, space):
        flat = np.full((30, 30, 3), (200, 30, 77), np.uint8)
        assert_allclose(Color(space).fit_transform([flat])[0, 3:], 0, atol=1e-12)

    def test_grey_and_rgb_share_their_columns(self, step, X, picture):
        names = list(step.fit(X).get_feature_names_out())
        after_grey = step.transform([picture])
        assert_array_equal(step.fit_transform([picture]), after_grey)
        assert list(step.get_feature_names_out()) == names

    def test_another_scale_is_refused(self, step, picture):
        with pytest.raises(ValueError, match=r"Sample 0: .*value_range"):
            step.fit([picture]).transform([picture / 255])

    def test_bands_are_described_as_they_are(self, picture):
        bands = [ROI(picture, channel_axis=-1)]
        step = Color(features="mean")
        assert_allclose(step.fit_transform(bands)[0], picture.mean(axis=(0, 1)) / 255)
        assert step.get_feature_names_out()[2] == "color_mean_band2"
        with pytest.raises(ValueError, match="Sample 0: a multi-band image"):
            Color("lab").fit(bands)

    @pytest.mark.parametrize(
        "params",
        [{"space": "hls"}, {"features": ["hue"]}, {"bins": 64, "features": "all"}],
    )
    def test_bad_parameters(self, X, params):
        with pytest.raises(ValueError, match=next(iter(params))):
            Color(**params).fit(X)


@pytest.mark.parametrize(("black", "span"), [(0, 1e110), (0, 1e-110), (2.0**40, 0.25)])
def test_moments_do_not_depend_on_the_units(rng, black, span):
    rgb = rng.integers(0, 257, (1, 30, 30, 3)) ** 2 // 256 / 256
    found = Color(value_range=(black, black + span)).fit_transform(black + span * rgb)
    assert_allclose(found, Color(value_range=(0, 1)).fit_transform(rgb), 1e-9)
