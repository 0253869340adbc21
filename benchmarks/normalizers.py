"""The normalizers beside the obvious numpy, which leaves out the dither."""

import numpy as np

from benchmarks.common import compare, photographs, report, tiles
from sktexture.preprocessing import (
    EqualizingNormalizer,
    MinMaxNormalizer,
    PercentileNormalizer,
    SigmaNormalizer,
)
from tests.reference import normalizers as obvious

PAIRS = [
    (SigmaNormalizer, obvious.sigma),
    (PercentileNormalizer, obvious.percentile),
    (MinMaxNormalizer, obvious.min_max),
    (EqualizingNormalizer, obvious.equalize),
]


def run():
    for cls, formula in PAIRS:
        for X in (tiles(64), photographs()):

            def peer(X=X, formula=formula):
                return [formula(image.ravel().astype(float)) for image in X]

            undithered = cls(dither=False).transform(X).reshape(len(X), -1)
            np.testing.assert_allclose(undithered, peer(), atol=1e-6)
            for dither in (False, True):
                step = cls(dither=dither)
                yield compare(
                    f"{cls.__name__}(dither={dither}), {X.shape[1]} x {X.shape[2]}",
                    lambda X=X, step=step: step.fit_transform(X),
                    "numpy, no dither",
                    peer,
                    goal=3,
                    units=len(X),
                )


if __name__ == "__main__":
    report(run())
