"""Size, outline and closest ellipse of a shape."""

from collections.abc import Sequence

import numpy as np

from sktexture._core.params import check_features
from sktexture._core.types import Array
from sktexture.descriptors._shape_kernels import (
    count_contacts,
    count_enclosing,
    second_moments,
)
from sktexture.descriptors._silhouette import SilhouetteDescriptor, Silhouettes
from sktexture.images._batch import Batch

__all__ = ["Shape"]

_OUTLINE = ("perimeter", "compactness", "circularity", "euler_number")
_AXES = ("major_axis", "minor_axis", "eccentricity", "orientation")
_ENCLOSING = ("extent", "solidity", "convex_area")
_CENTROID = ("centroid_row", "centroid_column")
_DEFAULT = ("area", *_OUTLINE[:3], *_AXES, *_ENCLOSING[:2])
_KNOWN = (*_DEFAULT, "convex_area", "euler_number", *_CENTROID)
_SETS = {
    "default": _DEFAULT,
    "invariant": ("compactness", "circularity", "eccentricity", "solidity"),
    "ellipse": (*_CENTROID, "major_axis", "minor_axis", "orientation"),
}


class Shape(SilhouetteDescriptor):
    """The size, outline and closest ellipse of a shape.

    The shape is the ROI's mask or, without one, the brighter pixels of a two-valued
    image; for any other image, put `Threshold` first. All its parts count as one shape.
    Lengths, areas and positions are in the units of the sample's spacing if it has one,
    and otherwise in pixels.

    Parameters
    ----------
    features : str or list of str, default="default"
        Names in output order, or a set. "default" does not depend on position: "area",
        "perimeter" (Crofton's), "compactness" (P² / A), "circularity" (4πA / P², at
        most 1), "major_axis" and "minor_axis" (full lengths), "eccentricity",
        "orientation" (radians, anticlockwise on screen from the vertical), "extent" and
        "solidity". "all" adds "convex_area", "euler_number", "centroid_row" and
        "centroid_column". "invariant" depends on neither size nor direction, and
        "ellipse" is the centroid, the axes and the orientation.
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
        pixel_area = shapes.spacings[:, 0] * shapes.spacings[:, 1]
        columns = {"area": n_pixels * pixel_area}
        if not wanted.isdisjoint(_OUTLINE):
            columns.update(zip(_OUTLINE, _outline(shapes, n_pixels), strict=True))
        if not wanted.isdisjoint(_AXES):
            columns.update(zip(_AXES, _ellipse(shapes, n_pixels, centres), strict=True))
        if not wanted.isdisjoint(_ENCLOSING):
            in_box, in_hull = count_enclosing(shapes.runs, shapes.firsts)
            columns["extent"] = n_pixels / in_box
            columns["solidity"] = n_pixels / in_hull
            columns["convex_area"] = in_hull * pixel_area
        if not wanted.isdisjoint(_CENTROID):
            positions = (centres + batch.origins()[:, 1:]) * shapes.spacings
            columns.update(zip(_CENTROID, positions.T, strict=True))
        return np.array([columns[feature] for feature in self.features_]).T


def _outline(shapes: Silhouettes, n_pixels: Array) -> tuple[Array, ...]:
    """Return the perimeter, compactness, circularity and Euler number."""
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
    """Return the axes, eccentricity and orientation of the closest ellipse."""
    height, width = shapes.spacings.T
    mu20, mu11, mu02 = second_moments(shapes.runs, shapes.firsts, centres)
    mu20, mu11, mu02 = mu20 * height**2, mu11 * height * width, mu02 * width**2
    total = mu20 + mu02
    # Rounding must not turn a symmetric shape, least of all from 90 to -90 degrees.
    along, across = (
        np.where(np.abs(term) > 1e-12 * total, term, 0)
        for term in (mu20 - mu02, 2 * mu11)
    )
    delta = np.minimum(np.hypot(along, across), total)
    major = 2 * np.sqrt(2 * (total + delta) / n_pixels)
    minor = 2 * np.sqrt(2 * (total - delta) / n_pixels)
    eccentricity = np.where(total > 0, np.sqrt(2 * delta / (total + delta)), 0)
    return major, minor, eccentricity, np.arctan2(across, along) / 2
