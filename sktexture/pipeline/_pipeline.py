"""ImagePipeline."""

import copy
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sktexture._core.threads import count_threads
from sktexture._core.types import Array, FilePath, Images
from sktexture.base import Descriptor, ImageInputMixin, report_undefined
from sktexture.pipeline._branches import Branch, Processed, list_branches
from sktexture.pipeline._cache import check_cache
from sktexture.pipeline._keys import digest
from sktexture.pipeline._run import Job, Run


class ImagePipeline(ImageInputMixin, TransformerMixin, Pipeline):
    """Image steps and then descriptors, run a few images at a time.

    It gives a plain ``Pipeline``'s results, but never holds more than a few images,
    decodes each file once for all descriptors, and caches each image's features. So a
    grid search computes them once for each setting, and not again in every fold.

    Parameters
    ----------
    steps : list of (name, step)
        Image transformers, and last a descriptor or a ``FeatureUnion``. The union's
        members are descriptors, or pipelines of this same form.
    n_jobs : int, optional
        The number of threads; -1 for every core. It replaces the steps' own. Under
        joblib's Dask backend the work goes to the cluster, unless this is 1.
    cache : "memory", path or None, default="memory"
        Where features are kept: in a bounded store that the whole process shares, in a
        folder that processes and runs can share, or nowhere.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> from sklearn.pipeline import make_union
    >>> from sktexture import ImagePipeline
    >>> from sktexture.datasets import load_textures
    >>> from sktexture.descriptors import GLCM
    >>> from sktexture.preprocessing import SigmaNormalizer
    >>> both = make_union(GLCM(distances=1), GLCM(distances=4, levels=8))
    >>> features = ImagePipeline([("norm", SigmaNormalizer()), ("describe", both)])
    >>> features.fit_transform(load_textures().images).shape
    (768, 26)
    """

    # Parameters of Pipeline that have no meaning here.
    memory = transform_input = None

    def __init__(
        self,
        steps: Sequence[tuple[str, Any]],
        n_jobs: int | None = None,
        cache: FilePath | None = "memory",
        verbose: bool = False,
    ) -> None:
        self.steps = steps
        self.n_jobs = n_jobs
        self.cache = cache
        self.verbose = verbose

    def __getitem__(self, index: int | str | slice) -> Any:
        """Return a step, or a slice of the steps as a plain Pipeline."""
        return Pipeline(list(self.steps))[index]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the kind of table: "default", "pandas" or "polars"."""
        Pipeline.set_output(self, transform=transform)  # for slices of the steps
        super().set_output(transform=transform)
        return self

    def fit(self, X: Images, y: ArrayLike | None = None) -> Self:
        """Fit every descriptor, in one pass over the images at the most."""
        self._fit(*self._start(X), y, guess=False)
        return self

    def fit_transform(self, X: Images, y: ArrayLike | None = None) -> Array:
        """Fit and return the features; for 8-bit or normalized images in one pass."""
        branches, run = self._start(X)
        table = self._fit(branches, run, y, guess=True)
        if table is None:
            table, jobs = _describing(branches, run)
            run.fill(jobs, "Describing")
        return _finish(table, branches, run)

    def transform(self, X: Images) -> Array:
        """Return the features, of shape (n_samples, n_features)."""
        branches, run = self._start(X)
        for branch in branches:
            check_is_fitted(branch.descriptor)
        table, jobs = _describing(branches, run)
        run.fill(jobs, "Describing")
        return _finish(table, branches, run)

    def _start(self, X: Images) -> tuple[list[Branch], Run]:
        check_cache(self.cache)
        count_threads(self.n_jobs)
        branches = list_branches(self.steps)
        steps = {step for branch in branches for step in branch.chain}
        for step in steps:
            step._check_params()
        crop = all(step._crops or step._pointwise for step in steps)
        return branches, Run(
            X, crop=crop, cache=self.cache, n_jobs=self.n_jobs, verbose=self.verbose
        )

    def _fit(
        self, branches: list[Branch], run: Run, y: ArrayLike | None, guess: bool
    ) -> Array | None:
        """Fit the descriptors; with `guess`, try to describe in the same pass.

        What the first image alone teaches is usually what all of them do. If so, the
        features computed on that guess are the real ones, and are returned.
        """
        for branch in branches:
            branch.descriptor._check_params()
        first = Processed(run.start_fit())
        previews = {}
        for branch in branches:
            preview = _fit_on_first(branch, first, run, y)
            if preview is not None:
                previews[branch] = preview
        if not previews:
            return None

        surveys = {
            branch: np.empty((len(run.collection), *preview.shape[1:]))
            for branch, preview in previews.items()
        }
        jobs = [_surveying(branch, survey) for branch, survey in surveys.items()]
        table, guessed = None, []
        if guess:
            # Whatever is wrong with the data shows again below, without the guess.
            with suppress(ValueError):
                guessed = [_guess(branch, previews.get(branch)) for branch in branches]
                if all(branch.descriptor._is_settled() for branch in guessed):
                    attempt, describing = _describing(guessed, run)
                    run.fill([*jobs, *describing], "Describing")
                    table = attempt
        if table is None:
            run.fill(jobs, "Fitting")
        for branch, survey in surveys.items():
            branch.descriptor._learn(survey)
        if table is None or any(
            digest(guess.descriptor) != digest(branch.descriptor)
            for guess, branch in zip(guessed, branches, strict=True)
            if branch in surveys
        ):
            return None
        return table


def _fit_on_first(
    branch: Branch, first: Processed, run: Run, y: ArrayLike | None
) -> Array | None:
    """Fit a descriptor; or, if it has to see all images, return the first's survey."""
    chain, descriptor, _ = branch
    if type(descriptor).fit is not Descriptor.fit:
        samples = run.collection.container
        if chain:
            samples = run.collection.through(lambda one: Processed(one).through(chain))
        descriptor.fit(samples, y)
        return None
    batch = first.through(chain)
    descriptor._fit_layout(batch)
    if descriptor._needs_survey():
        return descriptor._survey_samples(batch)
    descriptor._learn(None)
    return None


def _guess(branch: Branch, preview: Array | None) -> Branch:
    if preview is None:
        return branch
    descriptor = copy.copy(branch.descriptor)
    with warnings.catch_warnings(action="ignore"):
        descriptor._learn(preview)
    return branch._replace(descriptor=descriptor)


def _surveying(branch: Branch, survey: Array) -> Job:
    chain, descriptor, _ = branch
    unfitted = type(descriptor)(**descriptor.get_params(deep=False))
    setting = "survey", unfitted, descriptor.band_names_, descriptor.ndim_
    return Job(
        chain, descriptor._survey_samples, setting, survey.reshape(len(survey), -1)
    )


def _columns(branches: list[Branch]) -> list[slice]:
    widths = [branch.descriptor._count_features() for branch in branches]
    stops = np.cumsum(widths).tolist()
    return [
        slice(stop - width, stop) for stop, width in zip(stops, widths, strict=True)
    ]


def _describing(branches: list[Branch], run: Run) -> tuple[Array, list[Job]]:
    """Return an empty table of features, and the jobs that fill it."""
    columns = _columns(branches)
    table = np.empty((len(run.collection), columns[-1].stop))
    return table, [
        Job(chain, descriptor._describe_samples, descriptor, table[:, part])
        for (chain, descriptor, _), part in zip(branches, columns, strict=True)
    ]


def _finish(table: Array, branches: list[Branch], run: Run) -> Array:
    if any(branch.weight != 1 for branch in branches):
        for branch, part in zip(branches, _columns(branches), strict=True):
            table[:, part] *= branch.weight
    report_undefined(table, run.collection, "ImagePipeline")
    return table
