import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO

import numpy as np
import PIL.Image
import pytest

from sktexture import ROI
from tests.support import blob, save_pngs, texture

OUTLINE = (230, 159, 0)


def thumbnail(roi):
    (data,) = re.findall(r'base64,([^"]+)', roi._repr_html_())
    return np.asarray(PIL.Image.open(BytesIO(b64decode(data))))


def outline(roi):
    return (thumbnail(roi) == OUTLINE).all(axis=2)


def test_one_picture_looks_the_same_however_it_is_given(rng, tmp_path):
    image, mask = texture(rng), blob(rng)
    paths = save_pngs([image, mask], tmp_path)
    expected = thumbnail(ROI(image, mask))
    assert outline(ROI(image, mask)).any()
    assert not outline(ROI(image)).any()
    for roi in [
        ROI(*paths),
        ROI(image * 16.0 - 1000, mask),
        ROI(np.stack([image, 0 * image]), mask, channel_axis=0),
    ]:
        assert np.array_equal(thumbnail(roi), expected)


def test_colours_are_kept():
    assert (thumbnail(ROI(np.full((4, 4, 3), (9, 99, 199)))) == (9, 99, 199)).all()


def test_a_volume_shows_a_slice_through_its_roi(rng):
    mask = np.zeros((9, 10, 10), bool)
    mask[6:, 3:6, 3:6] = True
    roi = ROI(rng.random(mask.shape), mask, spacing=(3, 2, 1))
    assert "slice 7" in roi._repr_html_()
    assert outline(roi).shape == (256, 128)
    assert outline(roi).any()


def test_a_large_image_is_small_and_keeps_a_tiny_roi():
    mask = np.zeros((3000, 6000), bool)
    mask[1501, 3001] = True
    found = outline(ROI(np.zeros(mask.shape, np.uint8), mask))
    assert found.shape == (128, 256)
    assert np.abs(np.argwhere(found) - (64, 128)).max() <= 3


@pytest.mark.parametrize("value", [0, 7, -3, 1e9, np.nan, np.inf, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 2000)])
def test_flat_images(value, shape):
    assert len(np.unique(thumbnail(ROI(np.full(shape, value)))[0], axis=0)) == 1


def test_what_cannot_be_read_says_why(tmp_path):
    (broken := tmp_path / "broken.png").write_text("no picture")
    for roi in [
        ROI("<b>absent.png"),
        ROI(broken),
        ROI(tmp_path),
        ROI(np.ones((5, 5, 5))),
        ROI(np.ones((2, 2)), np.ones((3, 3))),
    ]:
        assert "Cannot be read" in roi._repr_html_()
        assert "<b>" not in roi._repr_html_()


def test_matplotlib_is_not_loaded():
    code = (
        "import sys, numpy, sktexture.cli;"
        "assert 'png' in sktexture.ROI(numpy.eye(3))._repr_html_();"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
