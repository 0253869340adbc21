"""Fit the descriptor of a map, without ever holding a copy of a large image."""

import copy
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from sktexture.base import Descriptor
from sktexture.descriptors._haar import HaarWavelet
from sktexture.descriptors._levels import LevelDescriptor
from sktexture.maps._excerpts import blank, excerpt
from sktexture.maps._lazy import lazy_excerpt, pieces
from sktexture.maps._scenes import Scenes
from sktexture.pipeline import ImagePipeline
from sktexture.pipeline._branches import Branch, list_branches

# Up to this many values, an image costs too little memory to be worth standing in for.
_SMALL = 1 << 18


def branches_of(descriptor: Any) -> list[Branch]:
    """Return the descriptors behind a map's channels, with their image steps."""
    if not isinstance(descriptor, Descriptor | FeatureUnion | Pipeline):
        raise ValueError(
            "descriptor must be a Descriptor such as GLCM(), a FeatureUnion of them, "
            f"or a pipeline of image steps that ends in either; got {descriptor!r}."
        )
    return list_branches([("descriptor", descriptor)])


def fit_descriptor(
    descriptor: Any,
    scenes: Scenes,
    y: ArrayLike | None,
    window: Sequence[int],
    n_jobs: int | None,
) -> Any:
    """Return a copy of a descriptor that is fitted on whole images, unless frozen."""
    if isinstance(descriptor, FrozenEstimator):
        for branch in branches_of(descriptor.estimator):
            check_is_fitted(branch.descriptor)
        return copy.deepcopy(descriptor.estimator)

    branches_of(descriptor)
    fitted = clone(descriptor)
    branches = branches_of(fitted)
    samples = []
    for index, sample in enumerate(scenes.samples):
        if scenes.is_lazy(index) or scenes.count_values(index) > _SMALL:
            samples += _stand_ins(scenes, index, branches, whole=y is not None)
        else:
            samples.append(sample)
    ImagePipeline([("descriptor", fitted)], n_jobs, cache=None).fit(samples, y)
    for _, one, _ in branches:
        if isinstance(one, HaarWavelet):
            one._fit_to_side(min(window))
    return fitted


def _stand_ins(
    scenes: Scenes, index: int, branches: Sequence[Branch], whole: bool
) -> list[Any]:
    """Return the least that teaches the descriptors what a large image would."""
    image, lazy = scenes.open(index), scenes.is_lazy(index)
    learners = [branch for branch in branches if _learns_from_pixels(branch.descriptor)]
    if not learners:
        return [blank(image, (1, 1)).to_roi()]
    if all(map(_learns_only_a_range, learners)):
        return [(lazy_excerpt(image) if lazy else excerpt(image)).to_roi()]
    return pieces(image) if lazy and not whole else [scenes.samples[index]]


def _learns_from_pixels(descriptor: Descriptor) -> bool:
    if type(descriptor).fit is not Descriptor.fit:
        return True
    return descriptor._needs_survey() and not isinstance(descriptor, HaarWavelet)


def _learns_only_a_range(branch: Branch) -> bool:
    chain, descriptor, _ = branch
    plain = not chain and type(descriptor).fit is Descriptor.fit
    return plain and isinstance(descriptor, LevelDescriptor)
