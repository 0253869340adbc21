"""The base classes of the steps that take images."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktexture._core.params import check_option
from sktexture._core.statistics import group_means
from sktexture._core.threads import count_threads
from sktexture._core.types import Array, Images
from sktexture.images._batch import Batch, read_only, starts_of
from sktexture.images._collection import Collection
from sktexture.images._luminance import luminance
from sktexture.images._masks import bounding_box
from sktexture.images._output import Output, uncrop
from sktexture.images._packing import pack
from sktexture.images._sample import Image

__all__ = ["Descriptor", "ImageTransformer", "UndefinedFeatureWarning"]

_MOST_SAMPLES_NAMED = 10


class UndefinedFeatureWarning(UserWarning):
    """Some features are NaN, because an ROI is empty or too small for them."""


class ImageInputMixin:
    """Declares to scikit-learn that `X` holds images."""

    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


class ImageTransformer(
    ImageInputMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Base class of the steps that turn each image into another, and learn nothing.

    A subclass writes ``_transform_image`` for one image at a time, or
    ``_transform_batch`` for many. The output comes in the kind of container that the
    input came in, and masks and spacing are kept.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.base import ImageTransformer
    >>> class Invert(ImageTransformer):
    ...     def _transform_image(self, image):
    ...         return image._replace(pixels=255 - image.pixels)
    >>> Invert().fit_transform([np.zeros((1, 2), np.uint8)])
    [array([[255, 255]], dtype=uint8)]
    """

    # Whether the step can work on an ROI's bounding box in place of the whole image.
    _crops: ClassVar[bool] = False
    # Whether a pixel's result ignores the others, so that a pipeline may crop first.
    _pointwise: ClassVar[bool] = False
    # Whether the step gives every sample a mask, and so returns ROIs.
    _adds_mask: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Images do not belong in a table, whatever `set_output` says.
        super().__init_subclass__(**{"auto_wrap_output_keys": None, **kwargs})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Images, y: ArrayLike | None = None) -> Self:
        """Check the parameters and the first sample; there is nothing to learn."""
        self._check_params()
        Collection(X).load(0, crop=True)
        return self

    def transform(self, X: Images) -> Images:
        """Return the transformed images, in the same kind of container as `X`."""
        self._check_params()
        collection = Collection(X)
        output = Output(collection, rois=self._adds_mask)

        def process(batch: Batch) -> None:
            output.add(self._transform_batch(batch))

        list(collection.map(process, n_jobs=self.n_jobs, crop=self._crops))
        return output.result()

    def fit_transform(self, X: Images, y: ArrayLike | None = None) -> Images:
        """Return the transformed images, as `transform` does."""
        return self.transform(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of the one column, which holds the images."""
        names = ["image"] if input_features is None else input_features
        return np.asarray(names, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, so that a pipeline can set the output of its later steps."""
        return self

    def _check_params(self) -> None:
        count_threads(self.n_jobs)

    def _transform_batch(self, batch: Batch) -> Batch:
        """Return a batch of the same samples, with values in new memory."""
        return self._transform_each(batch, self._transform_image)

    def _transform_each(self, batch: Batch, change: Callable[[Image], Image]) -> Batch:
        images = []
        for sample, image in enumerate(batch.images()):
            try:
                images.append(change(image if self._crops else uncrop(image)))
            except ValueError as error:
                raise batch.error(sample, str(error)) from error
        return pack(images, batch.indices, batch.name)

    def _transform_image(self, image: Image) -> Image:
        raise NotImplementedError


class Descriptor(ImageInputMixin, TransformerMixin, BaseEstimator):
    """Base class of the steps that turn each image into a row of features.

    A subclass writes ``_feature_names`` and ``_describe``. It then takes every kind
    of input, masks, colour and volumes, and has threads, names and table output.

    Parameters
    ----------
    channels : {"auto", "each"}, default="auto"
        "auto" reads RGB as its luminance; "each" describes red, green and blue apart.
        A multi-band image is always described band by band.
    slices : {None, "mean"}, default=None
        None describes a volume as a whole; "mean" averages over its slices.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    Attributes
    ----------
    band_names_ : list of str
        The bands that are described, in the order of the columns.
    ndim_ : int
        3 if whole volumes are described, and otherwise 2.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.base import Descriptor
    >>> class Spread(Descriptor):
    ...     def _feature_names(self):
    ...         return ["spread_range"]
    ...
    ...     def _describe(self, image, mask):
    ...         return [np.ptp(image[mask])]
    >>> Spread().fit_transform([np.array([[1, 5], [2, np.nan]])])
    array([[4.]])
    """

    # Defaults for a subclass whose `__init__` leaves these parameters out.
    channels: str = "auto"
    slices: str | None = None

    _slice_options: ClassVar[tuple[str | None, ...]] = (None, "mean")
    _takes_volumes: ClassVar[bool] = True

    def __init__(
        self,
        *,
        channels: str = "auto",
        slices: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.channels = channels
        self.slices = slices
        self.n_jobs = n_jobs

    def fit(self, X: Images, y: ArrayLike | None = None) -> Self:
        """Check the parameters, and learn what the columns depend on."""
        self._check_params()
        collection = Collection(X)
        (first,) = collection.batches(range(1), crop=True)
        self._fit_layout(first)
        survey = None
        if self._needs_survey():
            survey = collection.tabulate(self._survey_samples, n_jobs=self.n_jobs)
        self._learn(survey)
        return self

    def transform(self, X: Images) -> Array:
        """Return the features, of shape (n_samples, n_features)."""
        if not hasattr(self, "ndim_"):  # the full check costs as much as a small tile
            check_is_fitted(self)
        return self._tabulate(Collection(X))

    def fit_transform(self, X: Images, y: ArrayLike | None = None) -> Array:
        """Fit, and return the features. A small `X` is read only once."""
        cls = type(self)
        if cls.fit is not Descriptor.fit or cls.transform is not Descriptor.transform:
            return self.fit(X, y).transform(X)
        collection = Collection(X)
        collection.kept = {}
        try:
            return self.fit(collection, y)._tabulate(collection)
        finally:  # the batches refer to the collection, and so would linger
            collection.kept.clear()

    def _tabulate(self, collection: Collection) -> Array:
        table = collection.tabulate(self._describe_samples, n_jobs=self.n_jobs)
        report_undefined(table, collection, type(self).__name__)
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each column; `input_features` is ignored."""
        check_is_fitted(self)
        names = list(self._feature_names())
        if len(self.band_names_) > 1:
            names = [f"{name}_{band}" for band in self.band_names_ for name in names]
        return np.array(names, dtype=object)

    # What a family writes: the names, and one of `_describe` and `_describe_batch`.

    def _feature_names(self) -> Iterable[str]:
        """Return the names of the features of one band."""
        raise NotImplementedError

    def _describe(self, image: Array, mask: Array) -> ArrayLike:
        """Return the features of one float64 band, cut to its ROI's bounding box."""
        raise NotImplementedError

    def _describe_batch(self, batch: Batch) -> Array:
        """Return a row of features for each image of a one-band batch."""
        rows = np.full((batch.n_samples, len(list(self._feature_names()))), np.nan)
        values = read_only(batch.floats().astype(np.float64, copy=False))
        for row, image in zip(rows, batch.with_values(values).images(), strict=True):
            pixels = image.pixels.reshape(image.pixels.shape[: batch.form.ndim])
            mask = ~np.isnan(pixels)
            if mask.any():
                box = ... if batch.inside is None else bounding_box(mask)
                row[:] = np.reshape(self._describe(pixels[box], mask[box]), row.shape)
        return rows

    # What a family may add.

    def _check_params(self) -> None:
        check_option(self.channels, "channels", ("auto", "each"))
        check_option(self.slices, "slices", self._slice_options)
        count_threads(self.n_jobs)

    def _needs_survey(self) -> bool:
        """Say whether `fit` has to look at every training image."""
        return False

    def _survey(self, batch: Batch) -> Array:
        """Return a few numbers for each image of a one-band batch, for `_learn`."""
        raise NotImplementedError

    def _learn(self, survey: Array | None) -> None:
        """Finish fitting, given the survey as (samples, bands, numbers) if needed."""

    def _is_settled(self) -> bool:
        """Say whether more training images would probably teach nothing new."""
        return True

    def _prepare(self, batch: Batch, band: int) -> Batch:
        """Apply what was learned about a band, before a volume is cut into slices."""
        return batch

    def _split_bands(self, batch: Batch) -> list[Batch]:
        """Return the views of a batch that each get their own columns."""
        colour = batch.form.colour
        if colour == "rgb" and self.channels != "each":
            return [luminance(batch)]
        if colour == "grey" and self.channels == "each":
            return [batch] * 3
        return batch.bands()

    # The machinery, from a batch of whole samples to the hooks above.

    def _fit_layout(self, batch: Batch) -> None:
        n_bands = len(self._split_bands(batch))
        if batch.form.colour != "bands" and n_bands == 3:
            self.band_names_ = ["red", "green", "blue"]
        else:
            self.band_names_ = [f"band{band}" for band in range(n_bands)]
        self.ndim_ = self._described_ndim(batch)

    def _count_features(self) -> int:
        return len(list(self._feature_names())) * len(self.band_names_)

    def _described_ndim(self, batch: Batch) -> int:
        ndim = batch.form.ndim if self.slices is None else 2
        if ndim == 3 and not self._takes_volumes:
            raise batch.error(
                0,
                f"it is a volume, but {type(self).__name__} is 2-D by nature. Pass "
                'slices="mean" to average over the slices.',
            )
        return ndim

    def _checked_bands(self, batch: Batch) -> Sequence[Batch]:
        bands = self._split_bands(batch)
        if len(bands) != len(self.band_names_):
            raise batch.error(
                0,
                f"it has {len(bands)} band(s), but the first sample in fit had "
                f"{len(self.band_names_)}. Give every sample the same bands.",
            )
        if self._described_ndim(batch) != self.ndim_:
            raise batch.error(
                0,
                f"it is {batch.form.ndim}-D, but the first sample in fit was "
                f'{self.ndim_}-D. Keep the two apart, or pass slices="mean".',
            )
        return bands

    def _survey_samples(self, batch: Batch) -> Array:
        return np.stack([self._survey(one) for one in self._checked_bands(batch)], 1)

    def _describe_samples(self, batch: Batch) -> Array:
        blocks = [
            self._describe_band(self._prepare(one, band))
            for band, one in enumerate(self._checked_bands(batch))
        ]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    def _describe_band(self, batch: Batch) -> Array:
        if self.slices == "mean" and batch.form.ndim == 3:
            rows = np.ascontiguousarray(
                self._describe_batch(batch.slices()), np.float64
            )
            return group_means(rows, starts_of(batch.shapes[:, 0]))
        return self._describe_batch(batch)


def report_undefined(table: Array, collection: Collection, step: str) -> None:
    """Give one warning that names the samples with NaN among their features."""
    if not np.count_nonzero(np.isnan(table)):  # quicker than any() on one row
        return
    indices = np.flatnonzero(np.isnan(table.min(axis=1)))
    names = ", ".join(map(collection.name, indices[:_MOST_SAMPLES_NAMED]))
    if len(indices) > _MOST_SAMPLES_NAMED:
        names += f" and {len(indices) - _MOST_SAMPLES_NAMED} more"
    warnings.warn(
        f"{step} gives NaN for features that are undefined in {len(indices)} of "
        f"{len(table)} samples: {names}. The ROI is empty, or too small for the "
        "distance or scale asked for. Lower those, drop the samples, or impute.",
        UndefinedFeatureWarning,
        stacklevel=5,
    )
