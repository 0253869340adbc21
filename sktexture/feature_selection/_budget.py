"""How the exact search spends its budget of nodes."""

from collections.abc import Callable

import numpy as np

from sktexture.feature_selection._floating import search_sequentially
from sktexture.feature_selection._protocol import Criterion, Subset, Tree, is_above

# Kernels return after this many nodes, some tens of milliseconds, so that Ctrl-C works.
NODES_PER_CALL = 300_000
# The shares of the budget for a first try at the whole tree, and for shortlists.
FIRST_TRY, SHORTLISTS = 0.02, 0.25
# A shortlist starts with this many rivals to the best subset, and grows by this factor.
FIRST_RIVALS, GROWTH = 6, 1.3


class BudgetedSearch:
    """Find the best subset of a size, and prove it if the budget allows.

    The floating search gives a first answer. Most problems then yield to a short try at
    the whole tree. If not, exact searches of ever longer shortlists improve the answer,
    which also sharpens the pruning. The whole tree gets the rest of the budget, unless
    a shortlist of half the features has already shown it to be out of reach.
    """

    def __init__(
        self,
        criterion: Criterion,
        size: int,
        required: tuple[int, ...],
        report: Callable[[int, Subset], object],
    ) -> None:
        self.criterion, self.size, self.required = criterion, size, required
        self.report = report
        self.best = search_sequentially(criterion, size, required)[size]
        self.n_nodes = 0
        # Constant columns tie with each other, and are never worth a place.
        candidates = set(np.flatnonzero(criterion.matters).tolist())
        self.optional = sorted((candidates | set(self.best.features)) - set(required))

    def run(self, max_nodes: int) -> float:
        """Improve `best`, and return a bound on the subsets that were not ruled out."""
        places = self.size - len(self.required)
        if places <= 1 or places == len(self.optional):
            return -np.inf  # the floating search has tried every subset
        if not is_above(self.criterion.ceiling, self.best.value):
            return -np.inf
        whole = self._plant(self.optional)
        if not self._explore(whole, int(max_nodes * FIRST_TRY)):
            limit = self.n_nodes + int(max_nodes * SHORTLISTS)
            if self._search_shortlists(limit, (len(self.optional) - places) // 2):
                self._explore(whole, max_nodes)
        bounds = [np.inf] if whole is None else whole.open_bounds()
        return min(max(bounds, default=-np.inf), self.criterion.ceiling)

    def _plant(self, optional: list[int]) -> Tree | None:
        features = [*self.required, *optional]
        return self.criterion.tree(features, self.size, len(self.required))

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

    def _search_shortlists(self, limit: int, most_rivals: int) -> bool:
        """Search the best subset and its closest rivals; tell if all were finished."""
        n_rivals, ranked_for = FIRST_RIVALS, None
        while n_rivals <= most_rivals:
            start = self.best.features
            members = [feature for feature in start if feature not in self.required]
            if start != ranked_for:
                cost = len(members) * self.criterion.toggle_cost(self.size)
                if self.n_nodes + cost > limit:
                    return False
                self.n_nodes += cost
                rivals, ranked_for = self._rank_rivals(members), start
            if not self._explore(self._plant(members + rivals[:n_rivals]), limit):
                return False
            if self.best.features == start:
                n_rivals = int(n_rivals * GROWTH) + 1
        return True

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
