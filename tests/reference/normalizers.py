import numpy as np
from scipy.stats import rankdata


def _window(values, low, high):
    if low == high:
        return np.full(len(values), 0.5)
    return np.clip((values - low) / (high - low), 0, 1)


def sigma(values, n_sigma=3):
    reach = n_sigma * values.std()
    return _window(values, values.mean() - reach, values.mean() + reach)


def percentile(values, lower=1, upper=99):
    low, high = np.percentile(values, [lower, upper], method="inverted_cdf")
    return min_max(values) if low == high else _window(values, low, high)


def min_max(values):
    return _window(values, values.min(), values.max())


def equalize(values):
    return (rankdata(values) - 0.5) / len(values)


def smallest_step(image):
    """Return the least non-zero difference of neighbours; NaN is outside."""
    gaps = [abs(np.diff(image, axis=axis)).ravel() for axis in range(image.ndim)]
    gaps = np.concatenate(gaps)
    return gaps[gaps > 0].min(initial=np.inf)
