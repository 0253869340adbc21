"""A criterion that is the user's own function, and the exact search for it."""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sktexture._core.types import Array
from sktexture.feature_selection._protocol import Subset, is_above

# A call of the function counts as this many nodes.
CALL_COST = 100
# A fall by less than this share of the largest value so far is put down to rounding.
ROUNDING = 1e-8


class CustomCriterion:
    """`function(X[:, subset], y)` as a `Criterion`."""

    ceiling = math.inf

    def __init__(
        self, function: Callable[..., Any], table: Array, y: Array, *, must_rise: bool
    ) -> None:
        self.function, self.table, self.y = function, table, y
        self.must_rise = must_rise
        self.n_features: int = table.shape[1]
        self.matters: Array = np.ones(self.n_features, bool)
        self._known: dict[tuple[int, ...], float] = {}
        self._ranked: list[Subset] = []  # the same, from the highest value down
        self._largest = 0.0
        self.spent = 0  # the nodes that all calls so far have cost

    def measure(self, subset: Sequence[int]) -> Subset:
        """Call the function, unless the subset's value is known."""
        features = tuple(sorted(subset))
        if features in self._known:
            return Subset(features, self._known[features])
        self.spent += CALL_COST
        result = self.function(self.table.take(features, axis=1), self.y)
        number = np.asarray(result)
        if number.size != 1 or number.dtype.kind not in "biuf" or ~np.isfinite(number):
            raise ValueError(
                f"criterion(X, y) must return one finite number, but gave {result!r} "
                f"for columns {list(features)}. If it inverts a covariance, add a "
                "small ridge to the diagonal first."
            )
        value = float(number.item())
        self._largest = max(self._largest, abs(value))
        return Subset(features, value)

    def check_rise(self, smaller: Subset, larger: Subset) -> None:
        """Refuse a function that ranks a subset above one that contains it."""
        if self.must_rise and smaller.value > larger.value + ROUNDING * self._largest:
            added = sorted(set(larger.features) - set(smaller.features))
            raise ValueError(
                f"criterion is not monotone: it fell from {smaller.value:.10g} to "
                f"{larger.value:.10g} when columns {added} were added to "
                f"{list(smaller.features)}. Branch and bound is exact only if adding a "
                "feature never lowers the criterion. FloatingSelector takes any "
                "criterion."
            )

    def value(self, subset: Sequence[int]) -> float:
        """Return the value of a subset."""
        measured = self.measure(subset)
        self.remember(measured)
        return measured.value

    def remember(self, subset: Subset) -> None:
        """Keep a subset's value, to spare a call and to hold others against."""
        if subset.features not in self._known:
            self._known[subset.features] = subset.value
            bisect.insort(self._ranked, subset, key=lambda known: -known.value)

    def check_bound(self, node: Subset) -> None:
        """Before a set is pruned, check it against each known subset that beats it."""
        members = set(node.features)
        for known in self._ranked:
            if known.value <= node.value:
                break
            if members.issuperset(known.features):
                self.check_rise(known, node)

    def toggled(self, subset: Sequence[int], features: Sequence[int]) -> Array:
        """Return the value with each feature added or, if it is a member, removed."""
        values = []
        for feature in features:
            other = tuple(sorted(set(subset) ^ {feature}))
            values.append(self.value(other))
            if subset:
                pair = sorted([tuple(subset), other], key=len)
                self.check_rise(*(Subset(one, self.value(one)) for one in pair))
        return np.array(values)

    def toggle_cost(self, size: int) -> int:
        """Return what it costs, in nodes, to toggle all features of such a subset."""
        return CALL_COST * self.n_features

    def tree_cost(self, width: int) -> int:
        """Return what it costs, in nodes, to set up a search of so many features."""
        return CALL_COST * (width + 1)

    def tree(
        self, features: Sequence[int], size: int, n_required: int
    ) -> "PredictingTree":
        """Return a search of these features."""
        return PredictingTree(self, features, size, n_required)


class _Node(NamedTuple):
    kept: list[int]
    free: list[int]
    parent: Subset  # the kept and free features and one more, which this node drops


class PredictingTree:
    """Ordered branch and bound with partial prediction (Somol, Pudil and Kittler 2004).

    Features are ordered by the mean loss that dropping each has caused so far, which
    spares a call for each at every node. Only true values ever prune.
    """

    def __init__(
        self,
        criterion: CustomCriterion,
        features: Sequence[int],
        size: int,
        n_required: int,
    ) -> None:
        self.criterion, self.size = criterion, size
        kept, free = list(features[:n_required]), list(features[n_required:])
        root = criterion.measure(features)
        criterion.remember(root)
        losses = root.value - criterion.toggled(root.features, free)
        self.mean_loss = dict(zip(free, losses.tolist(), strict=True))
        self.n_losses = dict.fromkeys(free, 1)
        self.stack = [_Node(kept, free, root)]

    def advance(self, best: Subset, budget: int) -> tuple[Subset, int]:
        """Search on for a subset above `best`; return the better, and the cost."""
        spent = 0
        while self.stack and spent + 2 * CALL_COST <= budget:
            kept, free, parent = self.stack.pop()
            if not self._may_beat(parent, best):
                continue
            node = self._measure_below(parent, kept + free)
            spent += CALL_COST
            for feature in set(parent.features) - set(node.features):
                self.n_losses[feature] += 1
                surprise = parent.value - node.value - self.mean_loss[feature]
                self.mean_loss[feature] += surprise / self.n_losses[feature]
            if not self._may_beat(node, best):
                continue
            leaf, places = node, self.size - len(kept)
            if len(free) > places:
                # Keep the most useful; any other subset drops one of those first.
                free.sort(key=self.mean_loss.__getitem__, reverse=True)
                leaf = self._measure_below(node, kept + free[:places])
                spent += CALL_COST
                self.stack += [
                    _Node(kept + free[:place], free[place + 1 :], node)
                    for place in range(places)
                ]
            if is_above(leaf.value, best.value):
                best = leaf
                self.criterion.remember(best)
        return best, spent

    def open_bounds(self) -> list[float]:
        """Return a bound on each part that is still to be searched."""
        return [node.parent.value for node in self.stack]

    def _measure_below(self, parent: Subset, features: list[int]) -> Subset:
        child = self.criterion.measure(features)
        self.criterion.check_rise(child, parent)
        return child

    def _may_beat(self, node: Subset, best: Subset) -> bool:
        if is_above(node.value, best.value):
            return True
        self.criterion.check_bound(node)
        return False
