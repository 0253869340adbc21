import numpy as np

ANGLES = [(0, 1), (-1, 1), (-1, 0), (-1, -1)]  # 0, 45, 90 and 135 degrees on screen


def matrix(levels, n_levels, steps):
    """Count pairs in both orders; level 0 is outside."""
    counts = np.zeros((n_levels + 1, n_levels + 1))
    for step in steps:
        for here in np.ndindex(levels.shape):
            there = tuple(at + move for at, move in zip(here, step, strict=True))
            if all(
                0 <= at < size for at, size in zip(there, levels.shape, strict=True)
            ):
                counts[levels[here], levels[there]] += 1
                counts[levels[there], levels[here]] += 1
    return counts[1:, 1:]


def entropy(shares):
    shares = shares[shares > 0]
    return -(shares * np.log2(shares)).sum()


def features(counts):
    """Return every feature by name, or None if there are no pairs."""
    if not counts.any():
        return None
    p = counts / counts.sum()
    n = len(p)
    i, j = np.indices(p.shape) + 1
    k = abs(i - j)
    marginal = p.sum(axis=1)
    flat = np.count_nonzero(marginal) == 1
    mean = (i * p).sum()
    variance = ((i - mean) ** 2 * p).sum()
    hx, hxy = entropy(marginal), entropy(p)
    used = p[marginal > 0][:, marginal > 0]
    transition = used / used.sum(axis=1, keepdims=True)
    q = np.sort(np.linalg.eigvals(transition @ transition).real)
    return {
        "asm": (p**2).sum(),
        "contrast": (k**2 * p).sum(),
        "correlation": 1 if flat else ((i * j * p).sum() - mean**2) / variance,
        "variance": variance,
        "idm": (p / (1 + k**2)).sum(),
        "sum_average": ((i + j) * p).sum(),
        "sum_variance": ((i + j - 2 * mean) ** 2 * p).sum(),
        "sum_entropy": entropy(np.bincount((i + j).ravel(), p.ravel())),
        "entropy": hxy,
        "difference_variance": ((k - (k * p).sum()) ** 2 * p).sum(),
        "difference_entropy": entropy(np.bincount(k.ravel(), p.ravel())),
        "imc1": 0 if flat else (hxy - 2 * hx) / hx,
        "imc2": np.sqrt(max(0, 1 - np.exp(-2 * (2 * hx - hxy)))),
        "joint_maximum": p.max(),
        "joint_average": mean,
        "difference_average": (k * p).sum(),
        "inverse_difference": (p / (1 + k)).sum(),
        "inverse_difference_normalized": (p / (1 + k / n)).sum(),
        "idm_normalized": (p / (1 + (k / n) ** 2)).sum(),
        "inverse_variance": (p[k > 0] / k[k > 0] ** 2).sum(),
        "autocorrelation": (i * j * p).sum(),
        "cluster_shade": ((i + j - 2 * mean) ** 3 * p).sum(),
        "cluster_prominence": ((i + j - 2 * mean) ** 4 * p).sum(),
        "max_correlation": 1 if flat else np.sqrt(max(0, q[-2])),
        "dissimilarity": (k * p).sum(),
        "cluster_tendency": ((i + j - 2 * mean) ** 2 * p).sum(),
    }


def describe(levels, n_levels, steps, names):
    values = features(matrix(levels, n_levels, steps))
    return np.array([np.nan if values is None else values[name] for name in names])
