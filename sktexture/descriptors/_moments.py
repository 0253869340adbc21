"""Geometric, central, normalized and Hu moments."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from sktexture._core.params import check_features
from sktexture._core.types import Array
from sktexture.descriptors._silhouette import SilhouetteDescriptor, Silhouettes
from sktexture.images._batch import Batch

__all__ = ["Moments"]

_KNOWN = ("geometric", "central", "normalized", "hu", "hu_root")
_HIGHEST_ORDER = 12
# The degree of each Hu moment as a polynomial in the normalized moments.
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
# A normalized moment this small beside the others is what rounding leaves of 0.
_ROUNDING = 1e-13


class Moments(SilhouetteDescriptor):
    """Image moments, of a shape or weighted by intensity.

    The shape is the ROI's mask or, without one, the brighter pixels of a two-valued
    image. The moment of order (p, q) takes the row to the power p and the column to the
    power q, as scikit-image does. A sample's spacing scales positions and pixel areas.

    Parameters
    ----------
    features : str or list of str, default="hu"
        Any of "geometric" (about the image's first pixel), "central" (about the
        centroid), "normalized" (free of size too), "hu" (seven that are free of
        direction too) and "hu_root" (their signed roots, which are alike in size).
    order : int, default=3
        The highest p + q, from 2 to 12. Central and normalized moments start at 2, as
        the lower ones say nothing. Hu's are always of orders 2 and 3.
    weights : {"shape", "intensity"}, default="shape"
        "intensity" weighs each pixel of the ROI by its value, in the image's own units,
        and needs no mask.
    channels : {"auto", "each"}, default="auto"
        For intensity: "auto" reads RGB as its luminance, and "each" describes red,
        green and blue apart.
    slices : {None, "mean"}, default=None
        The features are 2-D; "mean" averages them over the slices of a volume.
    n_jobs : int, optional
        The number of threads; -1 for every core.

    Attributes
    ----------
    features_ : list of str
        The kinds of moment computed.

    References
    ----------
    M.-K. Hu, "Visual pattern recognition by moment invariants", IRE Transactions on
    Information Theory 8(2), 1962.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture.descriptors import Moments
    >>> ell = np.array([[1, 0], [1, 0], [1, 1]])
    >>> hu = Moments().fit_transform([ell, np.rot90(ell)])
    >>> hu[:, :2].round(4)
    array([[0.2188, 0.0244],
           [0.2188, 0.0244]])
    >>> Moments("central", order=2).fit([ell]).get_feature_names_out().tolist()
    ['moments_central_2_0', 'moments_central_1_1', 'moments_central_0_2']
    """

    def __init__(
        self,
        features: str | Sequence[str] = "hu",
        *,
        order: int = 3,
        weights: str = "shape",
        channels: str = "auto",
        slices: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.order = order
        self.weights = weights
        self.channels = channels
        self.slices = slices
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        super()._check_params()
        check_features(self.features, _KNOWN, {})
        check_scalar(self.order, "order", Integral, min_val=2, max_val=_HIGHEST_ORDER)

    def _learn(self, survey: Array | None) -> None:
        self.features_ = check_features(self.features, _KNOWN, {})

    def _powers(self, kind: str) -> list[tuple[int, int]]:
        """Return the (p, q) of each column of a kind of moment."""
        orders = range(0 if kind == "geometric" else 2, self.order + 1)
        return [(order - q, q) for order in orders for q in range(order + 1)]

    def _feature_names(self) -> Iterator[str]:
        for kind in self.features_:
            if kind.startswith("hu"):
                yield from (f"moments_{kind}_{number}" for number in range(1, 8))
            else:
                yield from (f"moments_{kind}_{p}_{q}" for p, q in self._powers(kind))

    def _describe_shapes(self, shapes: Silhouettes, batch: Batch) -> Array:
        order = max(int(self.order), 3)
        pixel_area = shapes.spacings.prod(axis=1)[:, None, None]
        tables = {}
        if "geometric" in self.features_:
            corners = -batch.origins()[:, 1:].astype(np.float64)
            sums = shapes.power_sums(corners, shapes.spacings, order)
            tables["geometric"] = sums * pixel_area
        if self.features_ != ["geometric"]:
            masses, centres = shapes.centroids()
            central = shapes.power_sums(centres, shapes.spacings, order) * pixel_area
            orders = np.add.outer(range(order + 1), range(order + 1))
            masses = masses[:, None, None] * pixel_area
            # Each order's natural size, from the mean square distance to the centroid.
            spread = np.abs(central[:, 2:3, :1] + central[:, :1, 2:3]) / masses
            central[np.abs(central) < _ROUNDING * masses * spread ** (orders / 2)] = 0
            tables["central"] = central
            tables["normalized"] = central / masses ** (orders / 2 + 1)

        blocks = []
        for kind in self.features_:
            if kind == "hu":
                blocks.append(_hu(tables["normalized"]))
            elif kind == "hu_root":
                hu = _hu(tables["normalized"])
                blocks.append(np.sign(hu) * np.abs(hu) ** (1 / _HU_DEGREES))
            else:
                rows, columns = zip(*self._powers(kind), strict=True)
                blocks.append(tables[kind][:, rows, columns])
        return np.hstack(blocks)


def _hu(normalized: Array) -> Array:
    """Return Hu's seven invariants, as (samples, 7).

    Each complex moment c_pq = Σ z^p conj(z)^q turns with the shape, p - q times as
    fast, so the products in which the turns cancel are invariant (Flusser, 2000).
    """
    eta = normalized.transpose(1, 2, 0)
    c20 = eta[2, 0] - eta[0, 2] + 2j * eta[1, 1]
    c30 = eta[3, 0] - 3 * eta[1, 2] + 1j * (3 * eta[2, 1] - eta[0, 3])
    c12 = eta[3, 0] + eta[1, 2] - 1j * (eta[2, 1] + eta[0, 3])
    skew = c30 * c12**3
    invariants = [
        eta[2, 0] + eta[0, 2],
        np.abs(c20) ** 2,
        np.abs(c30) ** 2,
        np.abs(c12) ** 2,
        skew.real,
        (c20 * c12**2).real,
        skew.imag,
    ]
    return np.array(invariants).T
