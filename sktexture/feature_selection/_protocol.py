"""What the searches need of a criterion, built in or the user's own."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from sktexture._core.types import Array

# Values that differ by less than this share are equal but for rounding.
TIE = 1e-11


class Subset(NamedTuple):
    """Features in rising order, and the criterion's value on them."""

    features: tuple[int, ...]
    value: float


class Tree(Protocol):
    """An exact search that can be paused."""

    def advance(self, best: Subset, budget: int) -> tuple[Subset, int]:
        """Search on for a subset above `best`; return the better, and the cost."""

    def open_bounds(self) -> list[float]:
        """Return a bound on each part that is still to be searched."""


class Criterion(Protocol):
    """A measure of subsets of one table's features."""

    n_features: int
    # Which features can change the value at all.
    matters: Array
    # No subset has a higher value.
    ceiling: float

    def value(self, subset: Sequence[int]) -> float:
        """Return the value of a subset."""

    def toggled(self, subset: Sequence[int], features: Sequence[int]) -> Array:
        """Return the value with each feature added or, if it is a member, removed."""

    def toggle_cost(self, size: int) -> int:
        """Return what it costs, in nodes, to toggle all features of such a subset."""

    def tree_cost(self, width: int) -> int:
        """Return what it costs, in nodes, to set up a search of so many features."""

    def tree(self, features: Sequence[int], size: int, n_required: int) -> Tree | None:
        """Return a search of these features, or None if they are too many to hold.

        Every subset that it tries has the first `n_required` of them.
        """


def is_above(value: float, other: float) -> bool:
    """Tell whether `value` is the larger by more than rounding."""
    return value > other + TIE * abs(other)


def first_best(values: Array) -> int:
    """Return the first of the positions that tie for the largest value."""
    top = values.max()
    return int((values >= top - TIE * abs(top)).argmax())
