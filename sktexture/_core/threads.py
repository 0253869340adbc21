"""Threads for kernels that release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_threads(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one, and -1 is every core."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            "n_jobs must be None, a number of threads, or -1 for every core; "
            f"got {n_jobs!r}."
        )
    return int(n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs))


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    *,
    on_exit: Callable[[], object] = lambda: None,
) -> Iterator[Result]:
    """Yield `function(item)` in order; an error cancels what has not started.

    `on_exit` runs before the wait for the threads, so it can tell them to give up.
    joblib's threads poll every 10 ms, which is longer than many whole calls here.
    """
    if n_threads == 1 or len(items) == 1:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(n_threads) as pool:
            try:
                yield from pool.map(function, items)
            finally:
                on_exit()


def split_evenly(length: int, n_parts: int) -> list[slice]:
    """Cut `range(length)` into at most `n_parts` slices, none of them empty."""
    n_parts = min(n_parts, length)
    return [
        slice(length * part // n_parts, length * (part + 1) // n_parts)
        for part in range(n_parts)
    ]


def run_in_parts(
    action: Callable[[slice], object], length: int, n_threads: int
) -> None:
    """Call `action` on an equal slice of `range(length)` in each thread."""
    if n_threads == 1:
        action(slice(0, length))
    else:
        list(map_threads(action, split_evenly(length, n_threads), n_threads))
