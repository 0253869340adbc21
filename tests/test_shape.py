"""Shape, Moments and Zernike."""

import mahotas
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure
from sklearn.pipeline import make_pipeline

from benchmarks import mpeg7
from sktexture import ROI, rois_from_labels
from sktexture.base import UndefinedFeatureWarning
from sktexture.descriptors import Moments, Shape, Zernike
from sktexture.pipeline import ImagePipeline
from sktexture.preprocessing import Resize, Threshold
from tests.reference import shape as reference
from tests.suite import DescriptorChecks
from tests.support import blob, random_roi, texture

ELL = np.zeros((20, 17), bool)
ELL[2:18, 3:7] = ELL[15:18, 3:14] = True


def random_masks(rng, count=60):
    """Return speckled, smooth and sparse masks of many sizes, none of them empty."""
    masks = [random_roi(rng, 2)[1] for _ in range(count // 2)]
    for _ in range(count // 2):
        field = ndimage.gaussian_filter(rng.normal(size=rng.integers(5, 40, 2)), 2)
        masks.append(field >= np.quantile(field, rng.choice([0.3, 0.7, 0.97])))
    return [mask for mask in masks if mask.any()]


def disc(radius, spacing=(1, 1)):
    y, x = (np.arange(-radius - 2, radius + 2, step) for step in spacing)
    return np.hypot(y[:, None], x) <= radius


class SilhouetteChecks(DescriptorChecks):
    def sample(self, rng, shape):
        return np.where(texture(rng, shape) > 128, 200, 20).astype(np.uint8)

    def test_pixels_outside_never_matter(self, step, X, rng):
        # NaN stands for a mask only in images that are not two-valued.
        greys = np.stack([texture(rng, image.shape) for image in X])
        super().test_pixels_outside_never_matter(step, greys, rng)

    def test_the_mask_is_the_shape_or_else_the_brighter_pixels(self, step, rng):
        grey = texture(rng, ELL.shape)
        samples = [
            ROI(grey, ELL),
            ROI(~ELL, ELL),
            ROI(np.stack([grey] * 5), ELL, channel_axis=0),
            np.where(ELL, grey, np.nan),
            ELL * 255,
            np.where(ELL, -3.5, -7),
            np.where(ELL[..., None], [250, 250, 0], [0, 0, 200]),
        ]
        self.assert_same(step.fit_transform(samples), step.transform([ELL] * 7))

    @pytest.mark.parametrize("gap", [np.nan, np.inf])
    def test_a_gap_in_a_two_valued_image_is_not_a_mask(self, step, gap):
        gapped = ELL * 0.7
        gapped[0, 0] = gap
        samples = [gapped, gapped - 3, np.dstack([gapped] * 3), np.where(ELL, 1, gap)]
        self.assert_same(step.fit_transform(samples), step.transform([ELL] * 4))
        self.assert_same(step.transform(gapped[None]), step.transform([ELL]))

    def test_a_full_mask_is_a_mask_but_a_neighbours_is_not(self, step, X, rng):
        grey, full = texture(rng), np.ones(X.shape[1:], bool)
        expected = step.fit_transform([full, X[0], full])
        self.assert_same(step.transform([ROI(grey, full), X[0], full]), expected)
        with pytest.raises(ValueError, match=r"Sample 1: .*Threshold"):
            step.transform([ROI(grey, full), grey])
        with pytest.raises(ValueError, match=r"Sample 1: .*Threshold"):
            step.transform(np.stack([np.where(blob(rng), grey, np.nan), grey]))

    def test_a_masked_stack_equals_its_list(self, step, rng):
        masked = np.ma.array([texture(rng)] * 2, mask=[~blob(rng), blob(rng) & False])
        self.assert_same(step.fit_transform(masked), step.transform(list(masked)))

    def test_grey_and_bands_point_to_threshold(self, step, X, rng):
        for sample in (texture(rng), ROI(X[:2], channel_axis=0)):
            with pytest.raises(ValueError, match=r"Sample 0: .*no mask.*Threshold"):
                step.fit_transform([sample])

    def test_a_black_image_has_no_shape(self, step):
        with pytest.warns(UndefinedFeatureWarning, match="Sample 1"):
            table = step.fit_transform([ELL, ELL & False, ELL])
        assert_array_equal(np.isnan(table).mean(axis=1), [0, 1, 0])

    def test_one_pixel_is_finite(self, step):
        assert np.isfinite(step.fit_transform([np.pad([[1]], 2), [[1]]])).all()

    def test_after_threshold(self, step, rng):
        X = [np.where(ELL, 60, 190) + rng.integers(-20, 20, ELL.shape)]
        expected = step.fit_transform([ELL])
        pipeline = make_pipeline(Threshold(), step)
        self.assert_same(pipeline.fit_transform(X), expected)
        self.assert_same(ImagePipeline(pipeline.steps).fit_transform(X), expected)

    def test_a_volume_needs_slices(self, step):
        volume = ROI(np.stack([ELL & False, ELL, ELL]), spacing=(5, 2, 3))
        with pytest.raises(ValueError, match='slices="mean"'):
            step.fit([volume])
        expected = step.fit_transform([ROI(ELL, spacing=(2, 3))])
        self.assert_same(
            step.set_params(slices="mean").fit_transform([volume]), expected
        )


class TestShape(SilhouetteChecks):
    estimator = Shape()

    def test_equals_regionprops(self, rng):
        masks = random_masks(rng, 200)
        frame = Shape("all").set_output(transform="pandas").fit_transform(masks)
        for mask, (_, ours) in zip(masks, frame.iterrows(), strict=True):
            (region,) = measure.regionprops(mask.astype(int))
            expected = {
                "area": region.area,
                "perimeter": region.perimeter_crofton,
                "compactness": region.perimeter_crofton**2 / region.area,
                "major_axis": region.axis_major_length,
                "minor_axis": region.axis_minor_length,
                "eccentricity": region.eccentricity,
                "extent": region.extent,
                "solidity": region.solidity,
                "convex_area": region.area_convex,
                "euler_number": region.euler_number,
                "centroid_row": region.centroid[0],
                "centroid_column": region.centroid[1],
            }
            for name, value in expected.items():
                assert ours[f"shape_{name}"] == pytest.approx(value, abs=1e-6), name
            if region.eccentricity > 1e-3:
                turn = ours["shape_orientation"] - region.orientation
                assert np.sin(turn) == pytest.approx(0, abs=1e-6)

    @pytest.mark.parametrize("spacing", [(1, 1), (0.7, 1.9)])
    def test_the_other_features_equal_the_reference(self, rng, spacing):
        X = [ROI(mask, spacing=spacing) for mask in random_masks(rng, 100)]
        step = Shape("all")
        for roi, row in zip(X, step.fit_transform(X), strict=True):
            ours = dict(zip(step.features_, row, strict=True))
            area, major, minor = ours["area"], ours["major_axis"], ours["minor_axis"]
            around, longest, narrowest = reference.hull(roi.image, spacing)
            expected = reference.radial(roi.image, spacing) | {
                "feret_max": longest,
                "feret_min": narrowest,
                "feret_ratio": narrowest / longest,
                "convexity": min(around / ours["perimeter"], 1),
                "convex_circularity": min(
                    4 * np.pi * ours["convex_area"] / around**2, 1
                ),
                "roundness": min(area / (np.pi * (longest / 2) ** 2), 1),
                "axis_ratio": minor / major if major else 1,
                "ellipse_ratio": np.pi * (major / 2) * (minor / 2) / area,
            }
            for name, value in expected.items():
                assert ours[name] == pytest.approx(value, abs=1e-9), name

    def test_the_invariant_set_ignores_size_and_direction(self):
        large = ndimage.zoom(ELL, 30, order=0)
        turned = ndimage.rotate(large, 30, order=0)[::2, ::2]
        first, second = Shape("invariant").fit_transform([large, turned])
        # Crofton's perimeter of a straight side varies by some 7% with its direction.
        assert_allclose(first[:2], second[:2], rtol=0.15)
        assert_allclose(first[2:], second[2:], rtol=0.08)

    def test_orientation_is_anticlockwise_from_the_vertical(self):
        upright, falling = np.ones((9, 2)), np.eye(9)
        X = [upright, falling, upright.T, np.flipud(falling), disc(7)]
        angles = np.degrees(Shape(["orientation"]).fit_transform(X))
        assert_allclose(angles.ravel(), [0, 45, 90, -45, 0])

    def test_circularity_is_at_most_one(self):
        X = [np.ones((3, 3)), np.ones((1, 1)), disc(60)]
        compactness, circularity = (
            Shape(["compactness", "circularity"]).fit_transform(X).T
        )
        assert compactness[2] == pytest.approx(12.64, abs=0.005)
        assert_allclose(circularity, [1, 1, 4 * np.pi / compactness[2]])

    @pytest.mark.parametrize("spacing", [(0.5, 0.5), (0.2, 0.6), (0.8, 0.25)])
    def test_spacing_gives_the_scene_its_own_units(self, spacing):
        step = Shape(["area", "perimeter", "major_axis", "minor_axis", "centroid_row"])
        row = step.fit_transform([ROI(disc(50, spacing), spacing=spacing)])
        assert_allclose(row[0], [2500 * np.pi, 100 * np.pi, 100, 100, 52], 0.005)

    def test_resizing_keeps_physical_sizes(self):
        X = [ROI(disc(70) * 9, disc(70), spacing=(0.5, 0.5))]
        step = Shape(["area", "perimeter", "major_axis"])
        resized = make_pipeline(Resize(spacing=(0.7, 0.3)), step).fit_transform(X)
        assert_allclose(resized, step.fit_transform(X), 0.02)

    def test_positions_are_those_in_the_whole_image(self):
        large = np.pad(ELL, [(150, 9), (40, 100)])
        step = Shape(["centroid_row", "centroid_column"])
        X = [large, ROI(large, large), *rois_from_labels(large, large * 1)[0]]
        assert_allclose(step.fit_transform(X), [ndimage.center_of_mass(large)] * 3)


class TestMoments(SilhouetteChecks):
    estimator = Moments(["central", "normalized", "hu", "hu_root"])

    @pytest.mark.parametrize("weights", ["shape", "intensity"])
    @pytest.mark.parametrize("spacing", [(1, 1), (0.7, 1.9)])
    def test_equals_the_reference(self, rng, weights, spacing):
        masks = [*random_masks(rng), np.pad(ELL, [(150, 9), (40, 100)])]
        X = [ROI(rng.uniform(1, 9, one.shape), one, spacing=spacing) for one in masks]
        step = Moments(["geometric", "central", "normalized"], order=4, weights=weights)
        for roi, row in zip(X, step.fit_transform(X), strict=True):
            values = roi.image if weights == "intensity" else roi.mask
            points = reference.points(values, roi.mask, spacing)
            for name, ours in zip(step.get_feature_names_out(), row, strict=True):
                _, kind, p, q = name.split("_")
                p, q = int(p), int(q)
                about = points if kind == "geometric" else reference.centred(*points)
                expected = reference.moment(*about, p, q)
                if kind == "normalized":
                    expected /= points[2].sum() ** ((p + q) / 2 + 1)
                assert ours == pytest.approx(expected, rel=1e-8, abs=1e-7), name

    @pytest.mark.parametrize("weights", ["shape", "intensity"])
    def test_hu_equals_scikit_image_on_an_uneven_l(self, rng, weights):
        image = ELL * (texture(rng, ELL.shape) if weights == "intensity" else 1.0)
        central = measure.moments_central(image)
        expected = measure.moments_hu(measure.moments_normalized(central))
        assert_allclose(Moments(weights=weights).fit_transform([image])[0], expected)

    def test_hu_is_invariant_and_the_seventh_sees_a_mirror(self, step):
        X = [ELL, np.rot90(np.pad(ELL, (3, 8))), ELL[::-1]]
        first, turned, mirrored = Moments("hu_root").fit_transform(X)
        assert_allclose(turned, first)
        assert_allclose(mirrored, first * [1, 1, 1, 1, 1, 1, -1])

    def test_a_symmetric_shape_has_exact_zeros(self):
        roi = ROI(np.ones((7, 12)), spacing=(0.3, 0.7))
        assert not Moments("hu_root").fit_transform([roi])[0, 2:].any()


class TestZernike(SilhouetteChecks):
    estimator = Zernike()

    @pytest.mark.parametrize("weights", ["shape", "intensity"])
    @pytest.mark.parametrize("radius", [None, 16.3])
    def test_equals_the_reference(self, rng, weights, radius):
        spacing = 0.8, 1.3
        masks = random_masks(rng, 30)
        X = [ROI(rng.uniform(1, 9, one.shape), one, spacing=spacing) for one in masks]
        table = Zernike(10, radius, weights=weights).fit_transform(X)
        for roi, row in zip(X, table, strict=True):
            values = roi.image if weights == "intensity" else roi.mask
            points = reference.points(values, roi.mask, spacing)
            assert_allclose(row, reference.zernike(*points, 10, radius), atol=1e-9)

    @pytest.mark.parametrize("radius", [6, 30])
    def test_equals_mahotas(self, rng, radius):
        for image, weights in (ELL, "shape"), (texture(rng), "intensity"):
            ours = Zernike(8, radius, weights=weights).fit_transform([image])[0]
            theirs = mahotas.features.zernike_moments(image, radius, 8)
            assert_allclose(ours, theirs, atol=1e-9)

    def test_the_default_radius_encloses_far_pixels(self, step):
        mask = np.pad(disc(5), 40)
        mask[0, 0] = mask[-1, -1] = True
        points = reference.points(mask, mask)
        assert_allclose(
            step.fit_transform([mask])[0],
            reference.zernike(*points, step.degree),
            0,
            1e-9,
        )

    def test_the_highest_degree_is_still_accurate(self, rng):
        mask = ndimage.zoom(ELL, 8, order=0) | (rng.random((160, 136)) < 0.01)
        expected = reference.zernike(*reference.points(mask, mask), 30)
        assert_allclose(Zernike(30).fit_transform([mask])[0], expected, atol=1e-5)

    def test_a_disc_that_misses_the_shape_is_undefined(self):
        with pytest.warns(UndefinedFeatureWarning, match="Sample 0"):
            assert np.isnan(Zernike(radius=2).fit_transform([~disc(9)])).all()


class TestMomentsOfIntensity(DescriptorChecks):
    estimator = Moments("central", weights="intensity")

    def test_a_constant_image_is_well_defined(self, step, X):
        # Unless it is black: without weight there is no centroid.
        super().test_a_constant_image_is_well_defined(step, X, 77)
        with pytest.warns(UndefinedFeatureWarning):
            step.transform([ROI(0 * X[0], X[0])])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Shape(["beauty"]), "features"),
        (Moments(order=1), "order"),
        (Moments(weights="grey"), "weights"),
        (Zernike(31), "degree"),
        (Zernike(radius=0), "radius"),
    ],
)
def test_bad_parameters(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit([ELL])


def test_mpeg7_accuracy(data_dir):
    table, labels = mpeg7.describe(data_dir / "mpeg7")
    assert mpeg7.accuracies(table, labels, n_repeats=3).mean() >= 0.95


def test_a_gap_does_not_widen_the_disc_of_a_weighted_shape():
    gapped = ELL * 0.7
    gapped[0, 0] = np.nan
    rows = Zernike(weights="intensity").fit_transform([gapped, ELL])
    assert_allclose(rows[0], rows[1], atol=1e-12)
