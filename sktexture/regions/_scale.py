"""Pixels of any dtype as 256 levels, with one scale for all the bands."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from sktexture._core.types import Array
from sktexture.descriptors._levels import BYTES, LevelDescriptor
from sktexture.images._batch import Batch, read_only
from sktexture.images._collection import Collection
from sktexture.images._packing import pack
from sktexture.images._sample import GREY, Image
from sktexture.regions._grids import N_LEVELS

_WORDS = (0.0, 65535.0)


class Picture(NamedTuple):
    """An image, ready to be segmented."""

    image: Image
    levels: Array  # (height, width, bands) uint8; outside the ROI they hold anything
    value_range: tuple[float, float]


class Scale(LevelDescriptor):
    """The descriptors' rules for `value_range`, applied to all the bands together.

    A range for each band would shift the colours.
    """

    levels = N_LEVELS

    def __init__(self, value_range: Any, n_jobs: int | None = None) -> None:
        self.value_range = value_range
        self.n_jobs = n_jobs

    def pictures(self, batch: Batch) -> Iterator[Picture]:
        """Yield the images of a batch on the fitted scale."""
        low, high = self.value_range_[0].tolist()
        (merged,) = self._split_bands(batch)
        levels = batch.values
        if levels.dtype != np.uint8 or (low, high) != BYTES:
            levels = (self._prepare(merged, 0).values - 1).astype(np.uint8)
        scaled = batch.with_values(read_only(levels)).images()
        for image, one in zip(batch.images(), scaled, strict=True):
            yield Picture(image, np.atleast_3d(one.pixels), (low, high))

    def learn(self, collection: Collection) -> dict[str, Any]:
        """Settle one scale for a training set, and return it as plain attributes."""
        return dict(vars(self.fit(collection)))

    @classmethod
    def restored(cls, attributes: dict[str, Any]) -> Self:
        """Return the scale that `learn` settled."""
        scale = cls(attributes["value_range"])
        scale.__dict__.update(attributes)
        return scale

    def _split_bands(self, batch: Batch) -> list[Batch]:
        """Return one grey batch, in which the bands of a pixel lie side by side."""
        if batch.form.ndim == 3:
            raise batch.error(
                0,
                "it is a volume, but entropy regions are 2-D by nature. Pass its "
                "slices as separate images.",
            )
        n_bands, inside = batch.form.n_bands, batch.inside
        merged = batch._replace(
            values=batch.values.reshape(-1, 1),
            inside=None if inside is None else read_only(inside.repeat(n_bands)),
            starts=batch.starts * n_bands,
            shapes=batch.shapes * (1, 1, n_bands),
            form=GREY,
        )
        return [merged]

    def _settle_range(self, survey: Array) -> tuple[float, float]:
        low, high = super()._settle_range(survey)
        # A 16-bit photograph keeps its full scale, and so its 8-bit copy's colours.
        is_words = survey[:, 2].all() and low >= 0 and high <= _WORDS[1]
        return _WORDS if is_words and high - low > _WORDS[1] / 2 else (low, high)


def pictures_on_own_scales(batch: Batch, value_range: Any) -> Iterator[Picture]:
    """Yield the images of a batch, each on the scale that it alone would set."""
    for sample, image in enumerate(batch.images()):
        alone = pack([image], batch.indices[sample : sample + 1], batch.name)
        scale = Scale(value_range)
        scale._fit_layout(alone)
        if scale._learns_range() and image.pixels.dtype == np.uint8:
            scale.value_range = BYTES
        elif scale._learns_range():
            survey = scale._survey_samples(alone)
            try:
                scale._learn(survey)
            except ValueError as error:
                raise batch.error(sample, str(error)) from None
            scale.value_range = scale.value_range_[0]
        scale._learn(None)
        yield from scale.pictures(alone._replace(n_threads=batch.n_threads))
