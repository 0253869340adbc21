"""Pack many small grey ROIs, such as labelled objects, with little Python for each."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from sktexture.images._batch import Batch
from sktexture.images._masks import WORTH_CROPPING
from sktexture.images._packing import BATCH_VALUES, pack_arrays
from sktexture.images._roi import ROI, Crop
from sktexture.images._sample import GREY, Image

_FIELDS = attrgetter("image", "mask", "channel_axis", "spacing")


class _Sources(Sequence[Image]):
    """What `load` would give for each ROI, made only if a step asks for it."""

    def __init__(self, rois: list[Any]) -> None:
        self.rois = rois

    def __len__(self) -> int:
        return len(self.rois)

    def __getitem__(self, index: Any) -> Any:
        roi = self.rois[index]
        return Image(roi.image, roi.mask, GREY, origin=getattr(roi, "origin", None))


def pack_small_rois(
    rois: list[Any], indices: Sequence[int], name: Callable[[int], str]
) -> Iterator[Batch] | None:
    """Return the batches, or None unless all samples are ROIs that need no work."""
    kinds = set(map(type, rois))
    if not kinds <= {ROI, Crop}:
        return None
    arrays, masks, axes, spacings = zip(*map(_FIELDS, rois), strict=True)
    declared = set(map(type, axes + spacings)) != {type(None)}
    if declared or set(map(type, arrays + masks)) != {np.ndarray}:
        return None
    shapes, sizes = [one.shape for one in arrays], [one.size for one in arrays]
    dtype, *other_dtypes = {one.dtype for one in arrays}
    largest = BATCH_VALUES // 2 if kinds == {Crop} else WORTH_CROPPING
    if (
        other_dtypes
        or dtype.kind not in "buif"
        or {one.dtype.kind for one in masks} != {"b"}
        or shapes != [one.shape for one in masks]
        or set(map(len, shapes)) != {2}
        or not 0 < min(sizes) <= max(sizes) <= largest
    ):
        return None

    def pack_part(part: slice) -> Batch:
        positions, sources = np.array(indices[part]), _Sources(rois[part])
        return pack_arrays(arrays[part], masks[part], GREY, positions, name, sources)

    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // BATCH_VALUES)) + 1
    return (pack_part(slice(*ends)) for ends in pairwise([0, *cuts, len(rois)]))
