"""Entropy regions beside the plain numpy reference: python -m benchmarks.regions"""

import numpy as np
from skimage import data, transform, util

from benchmarks.common import compare, report
from sktexture.regions import EntropySegmenter, RegionDistance
from tests.reference import regions as reference


def frames():
    """Return colour photographs at 640 x 480."""
    photographs = data.astronaut(), data.coffee(), data.chelsea(), data.rocket()
    return [util.img_as_ubyte(transform.resize(one, (480, 640))) for one in photographs]


def gallery(pictures, size):
    """Return a distance to `size` pictures, which repeat the regions of those given."""
    distance = RegionDistance().fit(pictures)
    repeats = size // len(pictures)
    counts = np.tile(np.diff(distance.starts_), repeats)
    distance.starts_ = np.append(0, np.cumsum(counts))
    distance.vectors_ = np.tile(distance.vectors_, (repeats, 1))
    distance.weights_ = np.tile(distance.weights_, repeats)
    distance.n_samples_fit_ = size
    return distance


def run():
    pictures, segmenter = frames(), EntropySegmenter()
    expected = [reference.segment(picture) for picture in pictures]
    for picture, theirs in zip(pictures, expected, strict=True):
        ours = segmenter.segment(picture)
        np.testing.assert_array_equal(ours.labels, theirs.labels)
        np.testing.assert_allclose(ours.statistics, theirs.statistics, atol=1e-9)
    yield compare(
        "Entropy regions and their statistics, 640 x 480 RGB",
        lambda: [segmenter.segment(picture) for picture in pictures],
        "plain numpy",
        lambda: [reference.segment(picture) for picture in pictures],
        goal=10,
        units=len(pictures),
        repeats=3,
    )

    distance = gallery(pictures, 10_000)
    known = [(reference.vectors(one), one.weights) for one in expected]
    known *= distance.n_samples_fit_ // len(known)

    def match_plainly():
        found = reference.segment(pictures[0])
        query = reference.vectors(found), found.weights
        return [reference.distance(*query, *other) for other in known]

    ours = distance.transform(pictures[:1])[0]
    np.testing.assert_allclose(ours, match_plainly(), atol=1e-6)
    yield compare(
        "Region distances of one 640 x 480 picture from 10,000",
        lambda: distance.transform(pictures[:1]),
        "plain numpy",
        match_plainly,
        repeats=1,
    )


if __name__ == "__main__":
    report(run())
