import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sktexture import ROI, tile
from sktexture.descriptors import GLCM
from tests.support import texture

IMAGE = np.arange(35).reshape(5, 7)


def test_tiles_labels_and_groups():
    tiles, labels, groups = tile([IMAGE, IMAGE[:2]], ["a", "b"], size=(2, 3))
    assert_array_equal(tiles[3], IMAGE[2:4, 3:6])
    assert "".join(labels) == "aaaabb"
    assert groups.tolist() == [0, 0, 0, 0, 1, 1]


def test_stride():
    tiles, labels, _ = tile([IMAGE], size=4, stride=1)
    assert tiles.shape == (8, 4, 4)
    assert labels is None


def test_masks_bands_and_spacing_travel_with_the_tiles():
    roi = ROI(np.stack([IMAGE] * 2), IMAGE > 8, channel_axis=0, spacing=(1, 2))
    tiles, _, _ = tile([roi], size=2)
    assert len(tiles) == 5  # the first is wholly outside
    assert_array_equal(tiles[1].image[1], IMAGE[:2, 4:6])
    assert tiles[-1].mask.all()
    assert (tiles[0].channel_axis, tiles[0].spacing) == (0, (1, 2))


@pytest.mark.parametrize(
    ("params", "message"),
    [({"size": 6}, "Sample 0"), ({"size": 0}, "size"), ({"y": 64}, "size=")],
)
def test_bad_arguments(params, message):
    with pytest.raises(ValueError, match=message):
        tile([IMAGE], **params)


def test_groups_stop_tiles_from_leaking_across_folds(rng):
    images = [texture(rng, (96, 96)) // rng.uniform(1, 3) for _ in range(24)]
    X, y, groups = tile(images, rng.integers(0, 3, 24), size=32)
    model = make_pipeline(GLCM(), StandardScaler(), KNeighborsClassifier(1))
    leaky = cross_val_score(
        model, X, y, cv=StratifiedKFold(shuffle=True, random_state=0)
    )
    honest = cross_val_score(model, X, y, groups=groups, cv=GroupKFold())
    assert leaky.mean() > 0.7
    assert honest.mean() < 0.45


def test_narrow_tiles_are_not_mistaken_for_a_colour_image(rng):
    tiles, _, _ = tile([texture(rng)], size=(16, 4))
    assert GLCM().fit_transform(tiles).shape == (22, 13)
