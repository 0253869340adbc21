"""The default features and the default classifier."""

from sklearn.pipeline import FeatureUnion

from sktexture._core.types import FilePath
from sktexture.base import ImageTransformer
from sktexture.pipeline import ImagePipeline
from sktexture.presets._blocks import ChromaHistogram, CovariancePyramid, PatternPyramid

__all__ = ["make_texture_features"]


def make_texture_features(
    *,
    normalizer: ImageTransformer | None = None,
    value_range: str | tuple[float, float] = "auto",
    n_jobs: int | None = None,
    cache: FilePath | None = "memory",
    verbose: bool = False,
) -> ImagePipeline:
    """Return one set of features for any grey or colour images, with or without masks.

    It holds completed LBP histograms and the covariances of local shape and colour,
    both on a pyramid, and a colour histogram. All are finite unless the ROI is empty: a
    scale that does not fit an image repeats the coarsest that does. Grey and colour
    images get the same columns, a multi-band image gets columns for each band, and a
    volume gets the mean over its slices.

    Parameters
    ----------
    normalizer : ImageTransformer, optional
        A first step. ``SigmaNormalizer()`` makes the features ignore brightness and
        contrast, which by default count as evidence.
    value_range : "auto" or (low, high), default="auto"
        The values of black and white. "auto" is settled in `fit`: 0 to 1 for fractions,
        0 to 255 for 8-bit values, and otherwise the training extremes.
    n_jobs : int, optional
        The number of threads; -1 for every core.
    cache : "memory", path or None, default="memory"
        Where each image's features are kept, as in `ImagePipeline`.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    ImagePipeline
        Its steps are "normalize", and "describe", a union of "lbp", "covariance" and
        "color".

    Examples
    --------
    >>> from skimage import data
    >>> from sktexture import make_texture_features
    >>> features = make_texture_features()
    >>> features.fit_transform([data.brick(), data.coffee()]).shape
    (2, 2877)
    >>> features.get_feature_names_out()[1202]
    'covariance_mean_fine_slope_o0'
    """
    blocks = [
        ("lbp", PatternPyramid(8, (1, 2), "completed", slices="mean")),
        ("covariance", CovariancePyramid(value_range, slices="mean")),
        ("color", ChromaHistogram(value_range, slices="mean")),
    ]
    steps = [
        ("normalize", "passthrough" if normalizer is None else normalizer),
        ("describe", FeatureUnion(blocks, verbose_feature_names_out=False)),
    ]
    return ImagePipeline(steps, n_jobs, cache, verbose)
