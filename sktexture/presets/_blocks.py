"""The descriptors that make up the default set. All of them ignore rotation."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.descriptors._color import Color
from sktexture.descriptors._lbp import LBP
from sktexture.descriptors._levels import BYTES, FRACTIONS
from sktexture.images._batch import Batch
from sktexture.images._sample import Form
from sktexture.presets._covariance import (
    COLOUR_MEASURES,
    GREY_MEASURES,
    MARGIN,
    describe_covariance,
    signed_root,
)
from sktexture.presets._pyramid import describe_octaves, halve

# Opponent colours seldom pass a half. No 8-bit colour falls on an edge of these bins.
_ROOT_RANGE = (-math.sqrt(0.5), math.sqrt(0.5))


class PatternPyramid(LBP):
    """The square roots of LBP histograms, at full, half and quarter size."""

    _n_octaves = 3

    def _feature_names(self) -> Iterator[str]:
        names = list(super()._feature_names())
        return (
            f"{name}_o{octave}" for octave in range(self._n_octaves) for name in names
        )

    def _describe_batch(self, batch: Batch) -> Array:
        margin = 2 * math.ceil(max(radius for _, radius in self.circles_))
        describe = super()._describe_batch
        return np.asarray(
            np.sqrt(describe_octaves(describe, batch, self._n_octaves, margin))
        )


class _OpponentDescriptor(Color):
    """Reads RGB as intensity, red less green and yellow less blue, with white at 1.

    A grey image, or one band of many, comes as intensity alone.
    """

    # Of `Color`, only the reading of bands and the learning of white are wanted.
    space, features, bins = "rgb", "joint_histogram", 7
    _takes_volumes = False

    def __init__(
        self,
        value_range: str | tuple[float, float] = "auto",
        *,
        slices: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.value_range = value_range
        self.slices = slices
        self.n_jobs = n_jobs

    def _settle_range(self, survey: Array) -> tuple[float, float]:
        if len(survey) and 0 < survey[:, 1].max() * self.levels < 1:
            # Too faint to be fractions of white. There are no levels here to collapse.
            return min(0.0, float(survey[:, 0].min())), float(survey[:, 1].max())
        return super()._settle_range(survey)

    def _prepare(self, batch: Batch, band: int) -> Batch:
        black, white = self.value_range_[band].tolist()
        if self._learns_range():
            # A few training images may be all darker or brighter than a later one.
            slack = 0 if (black, white) in (FRACTIONS, BYTES) else white - black
            self._check_scale(batch.as_one_band(), band, black - slack, white + slack)
        planes = np.empty(batch.values.T.shape)
        _to_opponent(batch.pixels(), batch.inside, black, 1 / (white - black), planes)
        if not planes[1:].any():  # grey stored as RGB
            planes = planes[:1]
        form = Form("bands", len(planes), batch.form.ndim, channel_axis=-1)
        return batch._replace(values=planes.T, form=form)


@kernel
def _to_opponent(
    pixels: Array, inside: Array | None, black: float, gain: float, planes: Array
) -> None:
    if len(planes) == 1:
        for pixel in range(planes.shape[1]):
            scale = gain if inside is None or inside[pixel] else np.nan
            planes[0, pixel] = scale * (pixels[pixel] - black)
        return
    for pixel in range(planes.shape[1]):
        scale = gain if inside is None or inside[pixel] else np.nan
        red, green = np.float64(pixels[3 * pixel]), np.float64(pixels[3 * pixel + 1])
        blue = np.float64(pixels[3 * pixel + 2])
        # In this form, three equal channels give exactly what grey does.
        planes[0, pixel] = scale * (green + (red - green + blue - green) / 3 - black)
        planes[1, pixel] = scale * (red - green)
        planes[2, pixel] = scale * ((red + green) / 2 - blue)


class CovariancePyramid(_OpponentDescriptor):
    """The means and log covariances of local shape and colour, in four octaves."""

    _n_octaves = 4

    def _measures(self) -> tuple[str, ...]:
        return GREY_MEASURES + (COLOUR_MEASURES if len(self.band_names_) == 1 else ())

    def _feature_names(self) -> Iterator[str]:
        measures = self._measures()
        for octave in range(self._n_octaves):
            for measure in measures:
                yield f"covariance_mean_{measure}_o{octave}"
            for one, other in combinations_with_replacement(measures, 2):
                yield f"covariance_{one}_by_{other}_o{octave}"

    def _describe_batch(self, batch: Batch) -> Array:
        describe = partial(describe_covariance, n_measures=len(self._measures()))
        return describe_octaves(describe, batch, self._n_octaves, MARGIN)


class ColorHistogram(_OpponentDescriptor):
    """The square root of a joint histogram of the opponent colours, at half size.

    The two colours' bins are equal in their roots, and so narrowest round grey, where
    most natural colours lie. Each band of a multi-band image has its own histogram.
    """

    def _channels(self) -> dict[str, tuple[float, float]]:
        if len(self.band_names_) > 1:
            return super()._channels()
        return {
            "intensity": (0, 1),
            "red_green": _ROOT_RANGE,
            "yellow_blue": _ROOT_RANGE,
        }

    def _describe_batch(self, batch: Batch) -> Array:
        batch = halve(batch)
        colours = np.zeros((len(batch.values), len(self._channels())))
        _take_roots(batch.values.T, colours)
        shares = super()._describe_batch(batch._replace(values=colours))
        return np.asarray(np.sqrt(shares))


@kernel
def _take_roots(planes: Array, colours: Array) -> None:
    for plane in range(len(planes)):
        for pixel in range(len(colours)):
            value = planes[plane, pixel]
            colours[pixel, plane] = signed_root(value) if plane else value
