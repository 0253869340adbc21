"""Size, outline and closest ellipse of a shape."""

from collections.abc import Sequence

import numpy as np

from sktexture._core.params import check_features
from sktexture._core.types import Array
from sktexture.descriptors._hull import measure_hulls
from sktexture.descriptors._shape_kernels import (
    count_contacts,
    radial_statistics,
    second_moments,
)
from sktexture.descriptors._silhouette import SilhouetteDescriptor, Silhouettes
from sktexture.images._batch import Batch

__all__ = ["Shape"]

# The features that are computed together, in the order in which they are.
_OUTLINE = ("perimeter", "compactness", "circularity", "euler_number")
_ELLIPSE = (
    "major_axis",
    "minor_axis",
    "eccentricity",
    "orientation",
    "axis_ratio",
    "ellipse_ratio",
)
_HULL = (
    "extent",
    "solidity",
    "convexity",
    "convex_circularity",
    "roundness",
    "feret_ratio",
    "feret_max",
    "feret_min",
    "convex_area",
)
_RADIAL = (
    "radial_min",
    "radial_mean",
    "radial_variation",
    "radial_skewness",
    "radial_offset",
)
_CENTROID = ("centroid_row", "centroid_column")

_KNOWN = ("area", *_OUTLINE, *_ELLIPSE, *_HULL, *_RADIAL, *_CENTROID)
_OPTIONAL = ("euler_number", "feret_max", "feret_min", "convex_area", *_CENTROID)
_DEFAULT = [name for name in _KNOWN if name not in _OPTIONAL]
_VARIANT = ("area", "perimeter", "major_axis", "minor_axis", "orientation", "extent")
_SETS = {
    "default": _DEFAULT,
    "invariant": [name for name in _DEFAULT if name not in _VARIANT],
    "ellipse": (*_CENTROID, "major_axis", "minor_axis", "orientation"),
}
# A term this small beside its natural size is what rounding leaves of 0.
_ROUNDING = 1e-12


class Shape(SilhouetteDescriptor):
    """The size, outline and closest ellipse of a shape.

    The shape is the ROI's mask or, without one, the brighter pixels of a two-valued
    image; for any other image, put `Threshold` first. All its parts count as one shape.
    Lengths, areas and positions are in the units of the sample's spacing if it has one,
    and otherwise in pixels.

    Parameters
    ----------
    features : str or list of str, default="default"
        Names in output order, or a set. "default" is all of these, none of which
        depends on position:

        - "area", "perimeter" (Crofton's), "compactness" (P² / A) and "circularity";
        - of the closest ellipse: "major_axis" and "minor_axis" (full lengths),
          "eccentricity", "orientation" (radians, anticlockwise on screen from the
          vertical), "axis_ratio" and "ellipse_ratio";
        - of the bounding box and the convex hull: "extent", "solidity", "convexity",
          "convex_circularity", "roundness" and "feret_ratio";
        - of the outline's distance from the centroid: "radial_min", "radial_mean",
          "radial_variation", "radial_skewness" and "radial_offset".

        "all" adds "euler_number", "feret_max", "feret_min", "convex_area",
        "centroid_row" and "centroid_column". "invariant" leaves out what depends on
        size or direction, and "ellipse" is the centroid, the axes and the orientation.
    slices : {None, "mean"}, default=None
        The features are 2-D; "mean" averages them over the slices of a volume.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    Attributes
    ----------
    features_ : list of str
        The features computed.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.descriptors import Shape
    >>> disc = np.hypot(*np.ogrid[-70:71, -70:71]) <= 60
    >>> shape = Shape(["area", "compactness", "major_axis"])
    >>> shape.fit_transform([disc]).round(2).tolist()
    [[11289.0, 12.64, 119.89]]
    >>> shape.get_feature_names_out()[0]
    'shape_area'
    """

    def __init__(
        self,
        features: str | Sequence[str] = "default",
        *,
        slices: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.slices = slices
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        super()._check_params()
        check_features(self.features, _KNOWN, _SETS)

    def _learn(self, survey: Array | None) -> None:
        self.features_ = check_features(self.features, _KNOWN, _SETS)

    def _feature_names(self) -> list[str]:
        return [f"shape_{feature}" for feature in self.features_]

    def _describe_shapes(self, shapes: Silhouettes, batch: Batch) -> Array:
        wanted = set(self.features_)
        n_pixels, centres = shapes.centroids()
        columns = {"area": n_pixels * shapes.spacings[:, 0] * shapes.spacings[:, 1]}
        if wanted & {*_OUTLINE, *_HULL}:
            columns.update(zip(_OUTLINE, _outline(shapes, n_pixels), strict=True))
        if wanted & {*_ELLIPSE}:
            ellipse = _ellipse(shapes, n_pixels, centres)
            columns.update(zip(_ELLIPSE, ellipse, strict=True))
        if wanted & {*_HULL}:
            hull = _hull(shapes, n_pixels, columns["perimeter"])
            columns.update(zip(_HULL, hull, strict=True))
        if wanted & {*_RADIAL}:
            columns.update(zip(_RADIAL, _radial(shapes, centres), strict=True))
        if wanted & {*_CENTROID}:
            positions = (centres + batch.origins()[:, 1:]) * shapes.spacings
            columns.update(zip(_CENTROID, positions.T, strict=True))
        return np.array([columns[feature] for feature in self.features_]).T


def _outline(shapes: Silhouettes, n_pixels: Array) -> tuple[Array, ...]:
    """Return the features that come from counting the outline's crossings."""
    upright, diagonal, touching = count_contacts(shapes.runs, shapes.firsts)
    n_runs = shapes.firsts[1:] - shapes.firsts[:-1]
    height, width = shapes.spacings.T
    # Crofton: the perimeter is the integral, over half a turn of directions, of how
    # often parallel lines enter the shape, times the gap between the lines. Each of the
    # four directions stands for the angles that are nearer to it than to the others.
    slant = np.arctan2(height, width)
    diagonal_gap = height * width / np.hypot(height, width)
    perimeter = (
        slant * height * n_runs
        + (np.pi / 2 - slant) * width * (n_pixels - upright)
        + np.pi / 4 * diagonal_gap * (2 * n_pixels - diagonal)
    )
    compactness = perimeter**2 / (n_pixels * height * width)
    circularity = np.minimum(4 * np.pi / compactness, 1)
    return perimeter, compactness, circularity, n_runs - touching


def _ellipse(shapes: Silhouettes, n_pixels: Array, centres: Array) -> tuple[Array, ...]:
    """Return the features of the ellipse that has the same second moments."""
    height, width = shapes.spacings.T
    mu20, mu11, mu02 = second_moments(shapes.runs, shapes.firsts, centres)
    mu20, mu11, mu02 = mu20 * height**2, mu11 * height * width, mu02 * width**2
    total = mu20 + mu02
    # Rounding must not turn a symmetric shape, least of all from 90 to -90 degrees.
    along, across = (
        np.where(np.abs(term) > _ROUNDING * total, term, 0)
        for term in (mu20 - mu02, 2 * mu11)
    )
    delta = np.minimum(np.hypot(along, across), total)
    major = 2 * np.sqrt(2 * (total + delta) / n_pixels)
    minor = 2 * np.sqrt(2 * (total - delta) / n_pixels)
    eccentricity = np.where(total > 0, np.sqrt(2 * delta / (total + delta)), 0)
    orientation = np.arctan2(across, along) / 2
    axis_ratio = np.where(total > 0, minor / major, 1)
    ellipse_ratio = np.pi / 4 * major * minor / (n_pixels * height * width)
    return major, minor, eccentricity, orientation, axis_ratio, ellipse_ratio


def _hull(shapes: Silhouettes, n_pixels: Array, perimeter: Array) -> tuple[Array, ...]:
    """Return the features of the bounding box and the convex hull."""
    in_box, in_hull, hull_perimeter, feret_max, feret_min = measure_hulls(
        shapes.runs, shapes.firsts, shapes.spacings
    )
    pixel_area = shapes.spacings[:, 0] * shapes.spacings[:, 1]
    area, convex_area = n_pixels * pixel_area, in_hull * pixel_area
    # Only the pixel grid can take these three above 1.
    convexity = np.minimum(hull_perimeter / perimeter, 1)
    convex_circularity = np.minimum(4 * np.pi * convex_area / hull_perimeter**2, 1)
    roundness = np.minimum(4 * area / (np.pi * feret_max**2), 1)
    return (
        n_pixels / in_box,
        n_pixels / in_hull,
        convexity,
        convex_circularity,
        roundness,
        feret_min / feret_max,
        feret_max,
        feret_min,
        convex_area,
    )


def _radial(shapes: Silhouettes, centres: Array) -> tuple[Array, ...]:
    """Return the features of the distance from the centroid to the outline."""
    least, greatest, mean, variance, third_moment, offset = radial_statistics(
        shapes.runs, shapes.firsts, centres, shapes.spacings
    )
    std = np.sqrt(variance)
    skewness = np.where(std > _ROUNDING * mean, third_moment / std**3, 0)
    offset[offset < _ROUNDING * mean] = 0
    return least / greatest, mean / greatest, std / mean, skewness, offset / mean
