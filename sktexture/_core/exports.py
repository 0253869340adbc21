"""Collect a subpackage's public names from its modules."""

import importlib
import pkgutil
from typing import Any


def collect(namespace: dict[str, Any]) -> list[str]:
    """Import what each module lists in `__all__`, and return the names."""
    names = []
    for found in pkgutil.iter_modules(namespace["__path__"]):
        module = importlib.import_module(f"{namespace['__name__']}.{found.name}")
        for name in getattr(module, "__all__", ()):
            namespace[name] = getattr(module, name)
            names.append(name)
    return sorted(names)
