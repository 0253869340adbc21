"""Count the pairs of one image slab by slab, and keep its matrices."""

import numpy as np

from sktexture._core.threads import add_parts, count_parts, split_evenly
from sktexture._core.types import Array
from sktexture.descriptors._glcm_counting import add_pairs, empty_matrix
from sktexture.images._batch import Batch

# A slab is read from memory once, and then from cache for each further step.
_SLAB_PIXELS = 1 << 19


def is_worth_slabs(batch: Batch, n_matrices: int) -> bool:
    """Say whether this is one image that dwarfs both a slab and its matrices."""
    if batch.n_samples > 1 or len(batch.values) < 4 * _SLAB_PIXELS:
        return False
    assert batch.n_levels is not None
    return bool(4 * n_matrices * batch.n_levels[0] ** 2 < len(batch.values))


def count_matrices(image: Array, top: int, steps: Array, n_threads: int = 1) -> Array:
    """Return a row of cells for each matrix of a volume, given its steps."""
    axis = 0 if len(image) > 1 else 1
    n_slabs = count_parts(image.size, _SLAB_PIXELS, n_threads)
    slabs = split_evenly(image.shape[axis], n_slabs)

    def count(part: int, n_parts: int) -> Array:
        matrices = [empty_matrix(top, image.size * len(own)) for own in steps]
        for slab in slabs[part::n_parts]:
            for counts, own_steps in zip(matrices, steps, strict=True):
                for step in own_steps:
                    # A pair belongs to the slab that holds its earlier slice or row.
                    cut = slice(slab.start, slab.stop + abs(step[axis]))
                    add_pairs(image[:, cut] if axis else image[cut], step, top, counts)
        return np.stack(matrices)

    return add_parts(count, n_threads)


def cooccurrence_matrix(image: Array, shape: Array, steps: Array) -> Array:
    """Return the symmetric counts of one flat image; index 0 is level 1."""
    stride = int(image.max()) + 1
    (counts,) = count_matrices(image.reshape(shape), stride - 1, steps[None])
    cells = np.flatnonzero(counts)
    difference, low = np.divmod(cells % stride**2, stride)  # of any copy
    half = np.zeros((stride, stride), np.int64)
    np.add.at(half, (low, low + difference), counts[cells].astype(np.int64))
    return (half + half.T)[1:, 1:]
