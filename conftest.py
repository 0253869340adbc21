"""Set-up that the doctests share with the tests."""

import sys
from importlib.util import find_spec

import pytest

# Keep the doctests away from modules whose extra is not installed.
_NEEDS = {
    "sktexture/nn": "torch",
    "tests/reference/histogram_layer.py": "torch",
    "sktexture/plot": "matplotlib",
    "sktexture/cli/_report.py": "matplotlib",
}

collect_ignore = [path for path, module in _NEEDS.items() if find_spec(module) is None]


@pytest.fixture(autouse=True)
def _close_figures(monkeypatch):
    """Open no window, and leave no figure behind."""
    monkeypatch.setenv("MPLBACKEND", "Agg")
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
