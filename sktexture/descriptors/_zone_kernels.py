"""Find the zones of one grey level, and their sizes and distances.

Zones are trees of a union-find forest, in which every pixel points to an earlier one
of its zone. So a zone's root is its first pixel, and one backward pass gathers there
whatever is known of the others.
"""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array
from sktexture.descriptors._padding import (
    BLOCK,
    WHOLE,
    Paddable,
    Padded,
    cleared,
    jump_of,
    pad,
)
from sktexture.descriptors._size_table import SizeTable, drain_features, tally

_ONE = np.uint64(1)


@kernel
def describe_sizes(
    images: Paddable,
    table: SizeTable,
    parents: Array,
    scratch: Array,
    wanted: Array,
    out: Array,
) -> None:
    """Fill (samples, features) from each image's zones by level and size."""
    for sample in range(len(images.shapes)):
        padded = pad(images, sample, *WHOLE)
        _link_zones(padded, parents)
        sizes = cleared(scratch, len(padded.levels))
        for back in range(padded.stop - padded.first):
            index = padded.stop - _ONE - back
            size = sizes[index] + 1
            sizes[index] = 0
            sizes[parents[index]] += size
        tally(table, padded.levels, sizes)
        drain_features(table, padded.n_inside, wanted, out[sample])


@kernel
def describe_distances(
    images: Paddable,
    table: SizeTable,
    parents: Array,
    scratch: Array,
    wanted: Array,
    out: Array,
) -> None:
    """Fill (samples, features) from each image's zones by level and distance."""
    for sample in range(len(images.shapes)):
        padded = pad(images, sample, *WHOLE)
        _link_zones(padded, parents)
        distances = _edge_distances(padded, scratch)
        for back in range(padded.stop - padded.first):
            index = padded.stop - _ONE - back
            parent = parents[index]
            nearest = min(distances[parent], distances[index])
            distances[index] = 0
            distances[parent] = nearest
        tally(table, padded.levels, distances)
        drain_features(table, padded.n_inside, wanted, out[sample])


@kernel
def _link_zones(padded: Padded, parents: Array) -> None:
    """Write each pixel's parent: link each run along a row, then runs that touch."""
    levels = padded.levels
    run_start = int(padded.first)
    for index in range(padded.first, padded.stop):
        run_start = run_start if levels[index] == levels[index - _ONE] else int(index)
        parents[index] = run_start

    # The earlier rows that touch a row: one in its slice, and three in the one before.
    jumps = (
        jump_of(padded, 0, 1, 0),
        jump_of(padded, 1, 0, 0),
        jump_of(padded, 1, 1, 0),
        jump_of(padded, 1, -1, 0),
    )
    links = np.empty((2, 2 * BLOCK + 1), np.uint32)
    for first in range(int(padded.first), int(padded.stop), BLOCK):
        stop = min(first + BLOCK, int(padded.stop))
        for row in range(4 if padded.is_3d else 1):
            n_links = _list_links(levels, first, stop, jumps[row], links)
            for link in range(n_links):
                one = _find_root(parents, links[0, link])
                other = _find_root(parents, links[1, link])
                parents[max(one, other)] = min(one, other)


@kernel
def _list_links(levels: Array, first: int, stop: int, jump: int, links: Array) -> int:
    """List one pair of pixels for every two runs of a level that touch across `jump`.

    They meet where the later of them starts. A pair is always written, and kept only
    if it links: there is no branch.
    """
    n_links = np.uint64(0)
    for index in range(np.uint64(first), np.uint64(stop)):
        level, above = levels[index], index - np.uint64(jump)
        inside, straight = level > 0, levels[above] == level
        starts_run = inside & (levels[index - _ONE] != level)
        links[0, n_links], links[1, n_links] = index, above - np.uint64(not straight)
        n_links += np.uint64(starts_run & (straight | (levels[above - _ONE] == level)))
        links[0, n_links], links[1, n_links] = index, above + _ONE
        n_links += np.uint64(inside & (not straight) & (levels[above + _ONE] == level))
    return int(n_links)


@kernel
def _find_root(parents: Array, pixel: np.uint32) -> np.uint32:
    # Most roots are within two steps, and a step from a root stays there.
    root: np.uint32 = parents[parents[pixel]]
    while parents[root] != root:
        parents[root] = parents[parents[root]]
        root = parents[root]
    parents[parents[pixel]] = root
    return root


@kernel
def _edge_distances(padded: Padded, scratch: Array) -> Array:
    """Return the city-block distance out of the ROI, from a pass each way."""
    levels = padded.levels
    row = np.uint64(padded.row_jump)
    plane = np.uint64(padded.slice_jump) if padded.is_3d else row
    distances = cleared(scratch, len(levels))
    last = 0
    for index in range(padded.first, padded.stop):
        across = min(distances[index - row], distances[index - plane])
        last = min(last, across) + 1 if levels[index] else 0
        distances[index] = last
    last = 0
    for back in range(padded.stop - padded.first):
        pixel = padded.stop - _ONE - np.uint64(back)
        across = min(distances[pixel + row], distances[pixel + plane])
        last = min(min(last, across) + 1, distances[pixel])
        distances[pixel] = last
    return distances
