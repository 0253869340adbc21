"""Grey levels: how their range is settled, and the one formula that assigns them."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from sktexture._core.jit import kernel
from sktexture._core.params import check_positive
from sktexture._core.statistics import all_whole, group_means
from sktexture._core.threads import run_in_parts
from sktexture._core.types import Array
from sktexture.base import Descriptor
from sktexture.images._batch import Batch

MOST_LEVELS = 4096

FRACTIONS, BYTES = (0.0, 1.0), (0.0, 255.0)
_LARGE_VALUES, _TEN_BITS = 100, 1000


class LevelDescriptor(Descriptor):
    """Base class of the families that count grey levels.

    Their kernels get `batch.pixels()` as uint16 levels counted from 1, with 0 outside
    the ROI. So they need no mask, and compile once for every dtype.
    """

    levels: int
    value_range: Any
    bin_width: float | None = None

    def _check_params(self) -> None:
        super()._check_params()
        check_scalar(self.levels, "levels", Integral, min_val=2, max_val=MOST_LEVELS)
        if self.bin_width is not None:
            check_positive(self.bin_width, "bin_width")
        if not self._learns_range():
            ends = tuple(self.value_range) if np.iterable(self.value_range) else ()
            numbers = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
            if not (numbers and -np.inf < ends[0] < ends[1] < np.inf):
                raise ValueError(
                    'value_range must be "auto", or (low, high) with low < high; got '
                    f"{self.value_range!r}."
                )

    def _learns_range(self) -> bool:
        return isinstance(self.value_range, str) and self.value_range == "auto"

    def _needs_survey(self) -> bool:
        return self._learns_range() or self.bin_width is not None

    def _survey(self, batch: Batch) -> Array:
        """Return each ROI's extremes, and if it is whole, and of an integer dtype."""
        kind = batch.values.dtype.kind
        survey = np.full((batch.n_samples, 4), float(kind in "iu"))
        survey[:, 0], survey[:, 1] = batch.extremes()
        if kind == "f":
            rois = batch.pixels(), batch.inside, batch.starts
            survey[:, 2] = all_whole(*rois, 1.0, 0.0)
        return survey

    def _learn(self, survey: Array | None) -> None:
        super()._learn(survey)
        bands = range(len(self.band_names_))
        ranges = [self.value_range for _ in bands]
        # Bands that were trained on whole or large numbers refuse fractions later.
        self._refuses_fractions = [False for _ in bands]
        if survey is not None:
            for band in bands:
                seen = survey[~np.isnan(survey[:, band, 0]), band]
                ranges[band] = self._settle_range(seen)
                lows, highs, whole, _ = seen.T
                telling = (whole > 0) & (highs > 1) & ((lows < highs) | whole.all())
                large = highs.max(initial=0) >= _LARGE_VALUES
                self._refuses_fractions[band] = bool(telling.any() or large)
        self.value_range_ = np.array(ranges, np.float64)

    def _is_settled(self) -> bool:
        ranges = set(map(tuple, self.value_range_.tolist()))
        return not self._learns_range() or ranges <= {FRACTIONS, BYTES}

    def _settle_range(self, survey: Array) -> tuple[float, float]:
        """Return a band's range, given the survey of its ROIs that are not empty."""
        if len(survey) == 0:
            return FRACTIONS if self._learns_range() else self.value_range
        low, high = float(survey[:, 0].min()), float(survey[:, 1].max())
        whole, integer = survey[:, 2].all(), survey[:, 3].any()
        if self.bin_width is not None:
            return self._anchor_bins(low, high, self.bin_width)
        if low >= 0 and high <= 1 and not integer:
            ends = FRACTIONS
        elif low >= 0 and high <= 255 and whole:
            ends = BYTES
        else:
            self._warn_of_outliers(survey[:, 1] - survey[:, 0], low, high)
            return low, high if high > low else low + 1

        remedy = (
            f"Pass value_range=({low:g}, {high:g}) to spread them over the levels, or "
            "normalize the images."
        )
        if ends is BYTES:  # presets and other steps may have no `levels` to set
            remedy += (
                f" If the values are levels already, pass value_range=(0, {high:g}), "
                f"and set the number of levels to {high + 1:g} if that is a parameter."
            )
        found = f"The training values run from {low:g} to {high:g}, and on a scale of 0"
        if low < high and self.levels * high < ends[1]:
            raise ValueError(
                f"{found} to {ends[1]:g} they all lie in the lowest of {self.levels} "
                f"levels. {remedy}"
            )
        if ends is BYTES and low < high < self.levels < 256:
            warnings.warn(
                f"{found} to 255 they use few of the {self.levels} levels. {remedy}",
                stacklevel=5,
            )
        return ends

    def _warn_of_outliers(self, spans: Array, low: float, high: float) -> None:
        narrow = spans[spans > 0] < (high - low) / max(self.levels, 32)
        if narrow.any() and narrow.mean() > 0.5:
            warnings.warn(
                f"The training values run from {low:g} to {high:g}, but {narrow.sum()} "
                f"of {len(spans)} images hardly vary on that scale. Mask any outliers "
                "or no-data values, normalize the images, or set value_range.",
                stacklevel=6,
            )

    def _anchor_bins(
        self, low: float, high: float, width: float
    ) -> tuple[float, float]:
        anchor = low if self._learns_range() else float(self.value_range[0])
        first, last = (max(0, (end - anchor) // width) for end in (low, high))
        if last >= MOST_LEVELS or (low < high and first == last):
            outcome = "one bin" if first == last else "too many bins"
            raise ValueError(
                f"bin_width={width:g} from {anchor:g} puts the training values, "
                f"{low:g} to {high:g}, into {outcome}. "
                f"Choose bin_width and value_range to give 2 to {MOST_LEVELS} bins."
            )
        return anchor, anchor + width * MOST_LEVELS

    def _prepare(self, batch: Batch, band: int) -> Batch:
        low, high = self.value_range_[band].tolist()
        if self.bin_width is not None:
            self._check_bins(batch, band, high)
            scale, width, top = 1, self.bin_width, MOST_LEVELS
        else:
            if self._learns_range():
                self._check_scale(batch, band, low, high)
            scale, width, top = self.levels, high - low, self.levels

        values, inside = batch.pixels(), batch.inside
        levels = np.empty(len(values), np.uint16)
        # For bytes, float32 gives the same levels, and divides three times as fast.
        are_bytes = values.dtype == np.uint8 and (low, high) == BYTES and scale > 1
        bins = np.array([low, scale, width, top - 1], "f4" if are_bytes else "f8")

        def quantize(part: slice) -> None:
            mask = None if inside is None else inside[part]
            _quantize(values[part], mask, bins, levels[part])

        run_in_parts(quantize, len(values), batch.n_threads)
        if self.bin_width is None:
            n_levels = np.full(batch.n_samples, top, np.int64)
        else:
            n_levels = np.maximum.reduceat(levels, batch.starts[:-1]).astype(np.int64)
        return batch._replace(values=levels[:, None], n_levels=n_levels)

    def _check_scale(self, batch: Batch, band: int, low: float, high: float) -> None:
        """Refuse samples that are plainly on another scale than the training data."""
        if (low, high) == BYTES and batch.values.dtype == np.uint8:
            return
        lows, highs = batch.extremes()
        within = all(low <= end <= high for end in lows.tolist() + highs.tolist())
        if within and not self._refuses_fractions[band]:
            return
        wrong = (highs < low) | (lows > high)
        wrong |= batch.values.dtype == np.uint8 and high >= _TEN_BITS
        wrong &= lows < highs
        # A few outliers are clipped. It takes a mean far out to show another scale.
        width = high - low
        if ((lows <= low - width) | (highs >= high + width)).any():
            means = group_means(batch.floats()[:, None], batch.starts)[:, 0]
            wrong |= ((means < low - width) | (means > high + width)) & (lows < highs)
            if (low, high) == FRACTIONS:
                wrong |= (highs > 1) & (self._survey(batch)[:, 2] > 0)
            if (low, high) == BYTES:
                wrong |= (highs >= high + width) & (means > high) & (lows < highs)
        self._refuse(batch, band, wrong | self._fractions(batch, band, lows, highs))

    def _check_bins(self, batch: Batch, band: int, high: float) -> None:
        lows, highs = batch.extremes()
        if (highs >= high).any():
            raise batch.error(
                int(np.argmax(highs >= high)),
                f"its values need more than {MOST_LEVELS} bins of {self.bin_width:g}. "
                "Raise bin_width, or mask the outliers.",
            )
        if self._learns_range():
            below = (highs < self.value_range_[band, 0]) & (lows < highs)
            self._refuse(batch, band, below | self._fractions(batch, band, lows, highs))

    def _fractions(self, batch: Batch, band: int, lows: Array, highs: Array) -> Any:
        """Mark the samples of fractions in a band that was trained on other numbers."""
        if not self._refuses_fractions[band]:
            return False
        suspects = (lows >= 0) & (highs > 0) & (highs <= 1)
        return suspects.any() and suspects & (self._survey(batch)[:, 2] == 0)

    def _refuse(self, batch: Batch, band: int, wrong: Array) -> None:
        if wrong.any():
            sample = int(np.argmax(wrong))
            low, high = self._survey(batch)[sample, :2]
            fitted = "{:g} to {:g}".format(*self.value_range_[band])
            raise batch.error(
                sample,
                f"its values run from {low:g} to {high:g}, which is another scale than "
                f"the value_range of {fitted} learned in fit. Put all images on one "
                "scale, normalize them, or set value_range yourself.",
            )


@kernel
def _quantize(values: Array, inside: Array | None, bins: Array, levels: Array) -> None:
    low, scale, width, last = bins[0], bins[1], bins[2], bins[3]
    zero = bins.dtype.type(0)
    for index in range(len(values)):
        # A true division: the reciprocal would misplace values on a bin's edge.
        position = scale * (values[index] - low) / width
        position = position if position > zero else zero
        position = position if position < last else last
        level = np.int32(position) + 1
        if inside is not None:
            level *= inside[index]
        levels[index] = level
