import gc
import weakref

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from sktexture import ROI
from sktexture.base import Descriptor, ImageTransformer
from sktexture.descriptors import GLCM
from sktexture.preprocessing import SigmaNormalizer
from tests.suite import DescriptorChecks
from tests.support import H, blob, save_pngs, texture


class Brightness(Descriptor):
    """A user's descriptor, with an __init__ of its own."""

    def __init__(self, gain=1):
        self.gain = gain

    def _feature_names(self):
        return ["brightness_mean", "brightness_area"]

    def _describe(self, image, mask):
        return [self.gain * image[mask].mean(), mask.sum()]


class Spread(Descriptor):
    def _feature_names(self):
        return ["spread_range"]

    def _describe(self, image, mask):
        return np.ptp(image[mask])


class TestAUsersDescriptor(DescriptorChecks):
    estimator = Spread()


def describe(*samples):
    return Brightness().fit_transform(list(samples)).tolist()


@pytest.mark.parametrize(
    "lone",
    [H, H.tolist(), np.zeros((12, 20, 3)), np.zeros((12, 20, 4)), "a.png", ROI(H)],
    ids=["grey", "nested list", "rgb", "rgba", "path", "roi"],
)
def test_one_image_in_place_of_a_collection(lone):
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        GLCM().fit(lone)


@pytest.mark.parametrize("store", [np.ndarray.tolist, lambda rgb: rgb.astype(object)])
def test_one_colour_image_is_recognized_however_it_is_stored(store):
    rgb = np.zeros((12, 20, 3))
    with pytest.raises(ValueError, match=r"one colour image: pass \[image\]"):
        Brightness().fit(store(rgb))
    assert Brightness().fit_transform(store(rgb[None])).tolist() == [[0, 240]]


@pytest.mark.parametrize("side", [1, 3, 4])
def test_stacks_of_tiny_images_work(side):
    assert Brightness().fit_transform(np.ones((50, side, side)))[0, 1] == side**2


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (np.ones((5, 6, 7)), r"ambiguous.*channel_axis.*spacing"),
        (np.arange(120).reshape(5, 6, 4), "transparency"),
        (np.ones((0, 4)), "no pixels"),
        (np.ones((3, 3), complex), "real numbers"),
        (None, "got None"),
        (ROI(H, channel_axis=0), "channel_axis=0 does not fit"),
        (ROI(H, spacing=(1, 1, 1)), "declare a volume"),
        (ROI(H, spacing=(1, -1)), "positive"),
        (
            ROI(H, np.ones((4, 5))),
            r"mask has shape \(4, 5\) but the image has \(4, 4\)",
        ),
        (ROI(np.ones((4, 4, 5)), channel_axis=2), "5 band"),
        (ROI(np.ones((4, 4, 4)), spacing=(1, 1, 1)), "3-D"),
    ],
)
def test_a_bad_sample_is_named_with_its_cause(sample, message):
    with pytest.raises(ValueError, match=f"Sample 1: .*{message}"):
        describe(H, sample)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no samples"),
        (iter([H]), r"list\(images\)"),
        (pd.DataFrame({"image": ["a"], "mask": ["b"]}), "2 columns"),
    ],
)
def test_a_bad_collection(X, message):
    with pytest.raises(ValueError, match=message):
        GLCM().fit(X)


def test_shapes_are_read_by_the_rules():
    green = np.zeros((12, 20, 3)) + np.array([0, 0.5, 0])
    opaque = np.dstack([green, np.ones((12, 20))])
    assert_allclose(describe(green, opaque), [[0.3577, 240]] * 2)
    assert_allclose(Brightness().fit_transform(opaque[None]), [[0.3577, 240]])
    assert describe(green[..., 1:2]) == [[0.5, 240]]
    assert describe(ROI(green, channel_axis=-1)) == [[0, 240, 0.5, 240, 0, 240]]
    assert_allclose(describe(ROI(green, spacing=(1, 1, 1))), [[0.5 / 3, 720]])


def test_a_pixel_missing_in_one_band_is_outside_in_all():
    bands = np.ones((2, 3, 3))
    bands[0, 0, 0] = np.nan
    masked = np.ma.masked_invalid(bands)
    for image in (bands, masked):
        assert describe(ROI(image, channel_axis=0)) == [[1, 8, 1, 8]]


def test_every_source_of_a_mask_counts():
    image = np.ma.masked_equal([[1, 2, 4, 8, np.nan, 16]], 1)
    assert describe(ROI(image, [[1, 0, -3, 0.5, 1, np.nan]])) == [[6, 2]]


def test_channels_apart(rng):
    rgb = np.dstack([texture(rng) for _ in range(3)])
    glcm = GLCM(features=["contrast"], channels="each")
    table = glcm.fit_transform([rgb, rgb[..., 0]])
    apart = GLCM(features=["contrast"]).fit_transform(np.moveaxis(rgb, 2, 0)).ravel()
    assert_allclose(table, [apart, apart[[0, 0, 0]]])
    assert glcm.get_feature_names_out()[2] == "glcm_contrast_d1_blue"


def test_masks_from_files_and_transparency(rng, tmp_path):
    image, mask = texture(rng), blob(rng)
    alpha = 255 * mask.astype(np.uint8)
    paths = save_pngs([image, alpha, np.dstack([image] * 3 + [alpha])], tmp_path)
    samples = ROI(paths[0], str(paths[1])), paths[2], PIL.Image.fromarray(image)
    assert describe(*samples) == describe(ROI(image, mask), ROI(image, mask), image)
    with pytest.raises(FileNotFoundError, match=r"Sample 0 .*its mask \(absent.png\)"):
        describe(ROI(paths[0], "absent.png"))


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_order_survives_many_batches_of_mixed_kinds(rng, n_jobs):
    X = [np.full((90, 90), n, rng.choice(["u1", "i4", "f4"])) for n in range(200)]
    model = Brightness()
    model.n_jobs = n_jobs
    assert_array_equal(model.fit_transform(X)[:, 0], range(200))
    stack = rng.random((200, 90, 90))
    outputs = SigmaNormalizer(n_jobs=n_jobs).transform(stack)
    assert_array_equal(outputs[-1], SigmaNormalizer().transform(stack[-1:])[0])


@pytest.mark.parametrize("column", ["file", ["file"]])
def test_images_in_a_column_transformer(rng, tmp_path, column):
    paths = save_pngs([texture(rng) for _ in range(3)], tmp_path)
    frame = pd.DataFrame({"file": paths, "age": [3, 4, 5]}, index=[7, 8, 9])
    images = make_pipeline(SigmaNormalizer(), GLCM())
    model = make_column_transformer((images, column), remainder="passthrough")
    table = model.set_output(transform="pandas").fit_transform(frame)
    assert table.shape == (3, 14)
    assert list(table.index) == [7, 8, 9]


def test_pipeline_memory_sees_an_edited_mask(rng, tmp_path):
    image, mask = texture(rng), blob(rng)
    model = make_pipeline(SigmaNormalizer(), Brightness(), memory=str(tmp_path))
    assert model.fit_transform([ROI(image, mask)])[0, 1] == mask.sum()
    mask[10:20] = False
    assert model.fit_transform([ROI(image, mask)])[0, 1] == mask.sum()


def test_a_large_image_in_fortran_order(rng):
    image = rng.integers(0, 256, (801, 707), np.uint8)
    expected = GLCM(aggregate=None).fit_transform([image])
    assert_array_equal(
        GLCM(aggregate=None).fit_transform([np.asfortranarray(image)]), expected
    )


@pytest.mark.parametrize("side", [20, 200])
def test_a_users_descriptor_always_gets_the_bounding_box(side):
    class Coverage(Spread):
        def _describe(self, image, mask):
            return mask.mean()

    mask = np.pad(np.eye(4), (3, side))
    assert Coverage().fit_transform([ROI(np.ones_like(mask), mask)]).item() == 0.25


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_a_users_step_may_return_several_dtypes(dtype):
    class ToFractions(ImageTransformer):
        def _transform_image(self, image):
            top = image.pixels.max()
            return image._replace(pixels=image.pixels / top) if top > 1 else image

    X = np.array([[[0, 1], [1, 0]], [[0, 2], [4, 8]]], dtype)
    assert_allclose(ToFractions().transform(list(X)), [X[0], X[1] / 8])


def test_fit_transform_lets_go_of_its_input_at_once():
    X = [H.copy(), H.copy()]
    reference, glcm = weakref.ref(X[0]), GLCM(value_range=(0, 3))
    glcm.fit_transform([H, H])  # so that no compiler runs below
    gc.disable()
    try:
        glcm.fit_transform(X)
        del X
        assert reference() is None
    finally:
        gc.enable()
