"""From the names and settings on a command line to an ImagePipeline."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from sklearn.pipeline import FeatureUnion

from sktexture import descriptors, presets
from sktexture.base import Descriptor
from sktexture.pipeline import ImagePipeline
from sktexture.preprocessing import (
    EqualizingNormalizer,
    MinMaxNormalizer,
    PercentileNormalizer,
    SigmaNormalizer,
)

NORMALIZERS: dict[str, Callable[[], Any]] = {
    "none": lambda: "passthrough",
    "sigma": SigmaNormalizer,
    "percentile": PercentileNormalizer,
    "min-max": MinMaxNormalizer,
    "equalize": EqualizingNormalizer,
}


def feature_sets() -> dict[str, Callable[[], Any]]:
    """Return the presets ("mazda") and the families ("run-length") by name."""
    sets = {
        found[1]: getattr(presets, name)
        for name in presets.__all__
        if (found := re.fullmatch(r"make_(\w+)_features", name))
    }
    for name in descriptors.__all__:
        dashed = re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower()
        sets[dashed] = getattr(descriptors, name)
    return sets


def setting(text: str) -> tuple[str, Any]:
    """Read NAME=VALUE, where the value is a Python literal or else a word."""
    name, value = text.split("=", 1)
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value.split(",") if "," in value else value


def build_pipeline(
    features: Sequence[str],
    normalization: str,
    settings: Sequence[tuple[str, Any]],
    n_jobs: int,
) -> ImagePipeline:
    """Return the pipeline, with each setting given to every family that takes it."""
    members = [(name, feature_sets()[name]()) for name in dict.fromkeys(features)]
    union = FeatureUnion(members, verbose_feature_names_out=False)
    families = [
        one for one in union.get_params().values() if isinstance(one, Descriptor)
    ]
    known = {name for family in families for name in family.get_params()} - {"n_jobs"}
    for name, value in settings:
        if name not in known:
            raise ValueError(
                f"These features have no setting {name!r}. They have: "
                f"{', '.join(sorted(known))}."
            )
        for family in families:
            if name in family.get_params():
                family.set_params(**{name: value})
    steps = [("normalize", NORMALIZERS[normalization]()), ("describe", union)]
    return ImagePipeline(steps, n_jobs=n_jobs, cache=None)
