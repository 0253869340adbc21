"""The default set's region covariance, with whole-image filters and linear algebra."""

import numpy as np
from scipy import linalg, ndimage

SMOOTH = np.array([1, 2, 1]) / 4
FIRST, BESIDE_FIRST = np.array([-1, 0, 1]) / 2, np.array([1, 4, 1]) / 6
SECOND, BESIDE_SECOND = np.array([1, -2, 1]), np.array([1, 10, 1]) / 12


def apply(image, down, across, step=1):
    weights = np.zeros((2 * step + 1, 2 * step + 1))
    weights[::step, ::step] = np.outer(down, across)
    return ndimage.correlate(image, weights)


def root(values):
    return np.sign(values) * np.sqrt(np.abs(values))


def derivatives(image, whole, step):
    """Return the gradients as (pixels, 2) and the Hessians as (pixels, 2, 2)."""
    dx, dy, dxx, dxy, dyy = (
        apply(image, *vectors, step)[whole]
        for vectors in [
            (BESIDE_FIRST, FIRST),
            (FIRST, BESIDE_FIRST),
            (BESIDE_SECOND, SECOND),
            (FIRST, FIRST),
            (SECOND, BESIDE_SECOND),
        ]
    )
    return np.stack([dx, dy], 1), np.stack([dxx, dxy, dxy, dyy], 1).reshape(-1, 2, 2)


def shape_measures(image, whole, step):
    gradients, hessians = derivatives(image, whole, step)
    slopes = np.linalg.norm(gradients, axis=1)
    ridge, valley = 0.7 * root(2 * np.linalg.eigvalsh(hessians).T)
    up = gradients / slopes[:, None]
    along = up[:, ::-1] * [-1, 1]
    bend, ramp, twist = (
        root(np.einsum("pi,pij,pj->p", one, hessians, other))
        for one, other in [(along, along), (up, up), (up, along)]
    )
    sizes = np.abs([valley, ridge, bend, ramp, twist])
    return [2 * root(slopes), valley, ridge, *sizes[:2], bend, *sizes[2:]]


def features(rgb, mask):
    """Describe RGB fractions whose gradient is nowhere zero."""
    whole = ndimage.binary_erosion(mask, np.ones((7, 7)))
    red, green, blue = np.moveaxis(rgb, -1, 0)
    grey = rgb.mean(axis=-1)
    measures = [
        2 * grey[whole],
        2 * np.abs(grey[whole] - grey[mask].mean()),
        *shape_measures(grey, whole, 1),
        *shape_measures(apply(grey, SMOOTH, SMOOTH), whole, 2),
    ]
    for plane in (red - green, (red + green) / 2 - blue):
        gradients, hessians = derivatives(plane, whole, 1)
        slopes = np.linalg.norm(gradients, axis=1)
        laplacians = np.trace(hessians, axis1=1, axis2=2)
        measures += [4 * plane[whole], 2 * root(slopes), root(laplacians)]
    logarithm = linalg.logm(np.eye(26) + np.cov(measures, bias=True) / 1e-4)
    return np.concatenate([np.mean(measures, axis=1), logarithm[np.triu_indices(26)]])
