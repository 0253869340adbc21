"""Keep the doctests away from subpackages whose extra is not installed."""

from importlib.util import find_spec

_NEEDS = {"sktexture/nn": "torch", "sktexture/plot": "matplotlib"}

collect_ignore = [path for path, module in _NEEDS.items() if find_spec(module) is None]
