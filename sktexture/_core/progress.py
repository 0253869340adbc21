"""Progress bars that suit both a terminal and a notebook."""

import warnings
from contextlib import closing
from typing import Any


class _NoBar:
    n = 0

    def update(self, n_done: int = 1) -> None: ...
    def set_postfix(self, values: object, refresh: bool = True) -> None: ...
    def close(self) -> None: ...


def progress_bar(shown: bool, **options: Any) -> closing[Any]:
    """Return a context that holds a tqdm bar, or a stand-in that costs nothing."""
    if not shown:
        return closing(_NoBar())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a notebook without widgets gets a text bar
        from tqdm.auto import tqdm
    return closing(tqdm(**options))
