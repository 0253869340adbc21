import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

import sktexture
from tests.suite import ImageEstimatorChecks

IMAGE_MODULES = [
    f"sktexture.{name}"
    for name in ("preprocessing", "descriptors", "regions", "pipeline", "maps")
]


def estimators(module_name):
    module = importlib.import_module(module_name)
    members = [getattr(module, name) for name in module.__all__]
    return [
        one
        for one in members
        if inspect.isclass(one) and issubclass(one, BaseEstimator)
    ]


def subclasses(cls):
    return [
        cls,
        *(deeper for sub in cls.__subclasses__() for deeper in subclasses(sub)),
    ]


@pytest.mark.parametrize("module", IMAGE_MODULES)
def test_every_image_estimator_is_in_the_suite(module):
    for found in pkgutil.iter_modules([Path(__file__).parent]):
        source = Path(__file__).with_name(f"{found.name}.py")
        if found.name.startswith("test_") and "tests.suite" in source.read_text(
            "utf-8"
        ):
            importlib.import_module(f"tests.{found.name}")
    checked = {type(suite.estimator) for suite in subclasses(ImageEstimatorChecks)}
    for cls in estimators(module):
        assert any(issubclass(one, cls) for one in checked), cls


@pytest.mark.parametrize("module", IMAGE_MODULES)
def test_every_estimator_is_documented(module):
    for cls in estimators(module):
        assert issubclass(cls, TransformerMixin | ClassifierMixin)
        assert ">>>" in cls.__doc__
        for parameter in inspect.signature(cls).parameters:
            assert parameter in cls.__doc__, f"{cls.__name__} omits {parameter}"


def test_top_level_names_exist():
    assert all(hasattr(sktexture, name) for name in sktexture.__all__)
