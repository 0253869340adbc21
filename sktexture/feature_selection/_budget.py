"""How the exact search spends its budget of nodes."""

from collections import deque
from collections.abc import Callable

import numpy as np

from sktexture.feature_selection._custom import CustomCriterion
from sktexture.feature_selection._floating import search_sequentially
from sktexture.feature_selection._protocol import (
    Criterion,
    Subset,
    Tree,
    first_best,
    is_above,
)

# Kernels return after this many nodes, some tens of milliseconds, so that Ctrl-C works.
NODES_PER_CALL = 300_000
# The shares of the budget for a first try at the whole tree, and for shortlists.
FIRST_TRY, SHORTLISTS = 0.02, 0.25
# The nodes that the whole tree still gets when it seems out of reach.
LAST_TRY = 500_000
# A shortlist starts with this many rivals to the best subset, and grows by this factor.
FIRST_RIVALS, GROWTH = 6, 1.3


class BudgetedSearch:
    """Find the best subset of a size, and prove it if the budget allows.

    The floating search gives a first answer. Most problems then yield to a short try at
    the whole tree. If not, exact searches of ever longer shortlists take turns with
    climbs from random starts. They improve the answer, which also sharpens the pruning.
    The whole tree gets the rest of the budget, unless a shortlist of half the features
    has already shown it to be out of reach. A tree is set up only at a stage that can
    pay for that.
    """

    def __init__(
        self,
        criterion: Criterion,
        size: int,
        required: tuple[int, ...],
        max_nodes: int,
        report: Callable[[int, Subset], object],
    ) -> None:
        self.criterion, self.size, self.required = criterion, size, required
        self.max_nodes, self.report = max_nodes, report
        self.places, self.toggle_cost = (
            size - len(required),
            criterion.toggle_cost(size),
        )
        self.best, self.n_nodes = self._start()
        self.random = np.random.default_rng(0)
        # Constant columns tie with each other, and are never worth a place.
        candidates = set(np.flatnonzero(criterion.matters).tolist())
        self.optional = sorted((candidates | set(self.best.features)) - set(required))

    def run(self) -> float:
        """Improve `best`, and return a bound on the subsets that were not ruled out."""
        if self.places <= 1 or self.places == len(self.optional):
            return -np.inf  # the floating search has tried every subset
        if not is_above(self.criterion.ceiling, self.best.value):
            return -np.inf
        limit = self._limit(self.max_nodes * FIRST_TRY)
        whole = self._plant(self.optional, limit)
        if not self._explore(whole, limit):
            in_reach = self._search_shortlists(self._limit(self.max_nodes * SHORTLISTS))
            # Under a small budget, a failure there says little about the whole tree.
            limit = self.max_nodes if in_reach else self._limit(LAST_TRY)
            whole = whole or self._plant(self.optional, limit)
            self._explore(whole, limit)
        bounds = [np.inf] if whole is None else whole.open_bounds()
        return min(max(bounds, default=-np.inf), self.criterion.ceiling)

    def _start(self) -> tuple[Subset, int]:
        """Return the floating search's answer, and what a function's calls cost."""
        criterion, size, required = self.criterion, self.size, self.required
        if not isinstance(criterion, CustomCriterion):
            return search_sequentially(criterion, size, required)[size], 0
        # Each step leaves enough for a last one that fills the remaining places.
        limit = self.max_nodes - 2 * self.toggle_cost
        found = search_sequentially(
            criterion, size, required, may_step=lambda: criterion.spent <= limit
        )
        return found[size], criterion.spent

    def _limit(self, n_more: float) -> int:
        """Return where a stage of so many nodes ends, within the budget."""
        return min(self.n_nodes + int(n_more), self.max_nodes)

    def _plant(self, optional: list[int], limit: int) -> Tree | None:
        """Set up a search, unless that would pass the limit or take too much room."""
        features = [*self.required, *optional]
        cost = self.criterion.tree_cost(len(features))
        if self.n_nodes + cost > limit:
            return None
        tree = self.criterion.tree(features, self.size, len(self.required))
        self.n_nodes += 0 if tree is None else cost
        return tree

    def _explore(self, tree: Tree | None, limit: int) -> bool:
        """Search until `n_nodes` would pass the limit; tell if the tree is done."""
        while tree is not None:
            budget = min(limit - self.n_nodes, NODES_PER_CALL)
            self.best, spent = tree.advance(self.best, budget)
            self.n_nodes += spent
            self.report(self.n_nodes, self.best)
            if not tree.open_bounds():
                return True
            if not spent:
                break
        return False

    def _search_shortlists(self, limit: int) -> bool:
        """Search the best subset and its closest rivals; tell if all were finished."""
        n_rivals = FIRST_RIVALS
        while 2 * n_rivals <= len(self.optional) - self.places:
            start, before = self.best, self.n_nodes
            members = [one for one in start.features if one not in self.required]
            if not self._spend(len(members) * self.toggle_cost, limit):
                return False
            rivals = self._rank_rivals(members)[:n_rivals]
            if not self._explore(self._plant(members + rivals, limit), limit):
                return False
            # A shortlist sees only what is near the best subset, so as much work again
            # goes into looking elsewhere.
            pause = min(limit, 2 * self.n_nodes - before)
            while self.n_nodes + self.toggle_cost <= pause:
                self._climb_from_random_start(limit)
            if self.best == start:
                n_rivals = int(n_rivals * GROWTH) + 1
        return True

    def _spend(self, cost: int, limit: int) -> bool:
        """Count the cost if it fits below the limit, and tell whether it did."""
        fits = self.n_nodes + cost <= limit
        self.n_nodes += cost * fits
        return fits

    def _climb_from_random_start(self, limit: int) -> None:
        """Swap each member in turn for its best replacement, until none gains."""
        start = self.random.choice(self.optional, self.places, replace=False)
        members, value, n_settled = deque(start.tolist()), None, 0
        while n_settled < self.places and self._spend(self.toggle_cost, limit):
            members.popleft()
            choices = sorted(set(self.optional).difference(members))
            values = self.criterion.toggled(sorted([*self.required, *members]), choices)
            choice = first_best(values)
            members.append(choices[choice])
            gained = value is None or is_above(values[choice], value)
            value, n_settled = float(values[choice]), 1 if gained else n_settled + 1
            if is_above(value, self.best.value):
                self.best = Subset(tuple(sorted([*self.required, *members])), value)
        self.report(self.n_nodes, self.best)

    def _rank_rivals(self, members: list[int]) -> list[int]:
        """Order the other features by how well each replaces some member."""
        others = sorted(set(self.optional) - set(members))
        rankings = []
        for member in members:
            rest = [feature for feature in self.best.features if feature != member]
            values = self.criterion.toggled(rest, others)
            rankings.append(np.argsort(-values, kind="stable"))
        # Every member's best replacement comes first, then each one's second best.
        in_turn = np.transpose(rankings).ravel().tolist()
        return [others[index] for index in dict.fromkeys(in_turn)]
