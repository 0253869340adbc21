"""Entropy regions in plain numpy, step by step. Images are 8-bit."""

from types import SimpleNamespace

import numpy as np

TIE = 1e-9


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log2(shares)).sum()


def crop(mask):
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def spans(n, length):
    """Return, for each tile of a side, the pixels whose centres are strictly in it."""
    tiles, offsets = np.divmod((2 * np.arange(length) + 1) * n, 2 * length)
    members = [np.flatnonzero((tiles == tile) & (offsets > 0)) for tile in range(n)]
    return [slice(pixels[0], pixels[-1] + 1) for pixels in members]


def owners(n, length):
    """Return each pixel's tile; one on a grid line goes towards the middle."""
    tiles, offsets = np.divmod((2 * np.arange(length) + 1) * n, 2 * length)
    return tiles - ((offsets == 0) & (2 * tiles > n))


def tile_entropies(image, mask, n):
    entropies = np.full((n, n), np.nan)
    column_spans = spans(n, mask.shape[1])
    for row, rows in enumerate(spans(n, mask.shape[0])):
        for column, columns in enumerate(column_spans):
            inside = mask[rows, columns]
            if n == 1 or 2 * np.count_nonzero(inside) >= inside.size:
                bands = [band[inside] for band in image[:, rows, columns]]
                total = sum(entropy(np.bincount(band)) for band in bands)
                entropies[row, column] = total / len(bands)
    return entropies


def best_grid(image, mask, smallest, most):
    box = crop(mask)
    image, mask = image[:, *box], mask[box]
    best = tile_entropies(image, mask, 1)
    for n in range(2, min(most, min(mask.shape) // smallest) + 1):
        entropies = tile_entropies(image, mask, n)
        counted = entropies[~np.isnan(entropies)]
        if len(counted) and counted.std() > np.nanstd(best) + TIE:
            best = entropies
    return best


def flood(entropies, delta):
    labels = np.zeros(entropies.shape, int)
    free = {tuple(tile) for tile in np.argwhere(~np.isnan(entropies)).tolist()}
    away = np.rint(abs(entropies - np.nanmean(entropies)) / TIE)
    for seed in sorted(free, key=lambda tile: (-away[tile], -entropies[tile], tile)):
        label, waiting = labels.max() + 1, [seed]
        while waiting:
            row, column = tile = waiting.pop()
            if tile in free and abs(entropies[tile] - entropies[seed]) <= delta:
                free.remove(tile)
                labels[tile] = label
                waiting += [(row - 1, column), (row + 1, column)]
                waiting += [(row, column - 1), (row, column + 1)]
    return labels


def adopt(labels):
    """Give each unlabelled tile the nearest label, and of several the lowest."""
    labelled, adopted = np.argwhere(labels > 0), labels.copy()
    for tile in np.argwhere(labels == 0):
        steps = abs(labelled - tile).sum(axis=1)
        adopted[*tile] = labels[*labelled[steps == steps.min()].T].min()
    return adopted


def statistics(image, mask):
    cells = best_grid(image, mask, 8, 8)
    box = crop(mask)
    colour = [band[box][mask[box]].mean() for band in image]
    colour *= 3 if len(colour) == 1 else 1
    return [len(cells), np.nanstd(cells), np.nanmean(cells), *colour]


def segment(image, mask=None, min_tile_size=16, max_grid_size=32):
    image = np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), -1, 0))
    mask = np.ones(image.shape[1:], bool) if mask is None else mask
    entropies = best_grid(image, mask, min_tile_size, max_grid_size)
    n, spread = len(entropies), np.nanstd(entropies)
    s_scores = np.ones((1, 1))
    if spread > 0:
        s_scores = (entropies - np.nanmean(entropies)) ** 2 / spread**2

    deltas = [spread * step / 10 for step in range(1, 11)]
    partitions = [flood(entropies, delta) for delta in deltas]
    curve = [entropy(np.bincount(one[one > 0])) for one in partitions]
    limit = 0.9 * np.log2(np.count_nonzero(~np.isnan(entropies)))
    chosen, least = 9, np.inf
    for step in range(9):
        change = abs(curve[step] - curve[step + 1])
        admitted = curve[step] <= limit and partitions[step + 1].max() >= 2
        if admitted and change < least - TIE:
            chosen, least = step, change

    tiles, box = partitions[chosen], crop(mask)
    height, width = mask[box].shape
    labels = np.zeros(mask.shape, int)
    labels[box] = adopt(tiles)[np.ix_(owners(n, height), owners(n, width))] * mask[box]
    regions = range(1, tiles.max() + 1)
    totals = np.array([s_scores[tiles == region].sum() for region in regions])
    return SimpleNamespace(
        labels=labels,
        grid_size=n,
        tile_entropies=entropies,
        s_scores=s_scores,
        delta=deltas[chosen],
        deltas=deltas,
        entropy_curve=curve,
        statistics=np.array([statistics(image, labels == one) for one in regions]),
        weights=totals / totals.sum(),
    )


def vectors(found):
    return found.statistics / [32, 4, 8, *[255] * (found.statistics.shape[1] - 3)]


def distance(first, first_weights, second, second_weights):
    """Return the distance between two pictures, given their regions' vectors."""
    apart = np.linalg.norm(first[:, None] - second[None], axis=2)
    return (first_weights @ apart.min(axis=1) + second_weights @ apart.min(axis=0)) / 2
