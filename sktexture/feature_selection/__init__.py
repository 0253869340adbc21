"""Steps that keep the few features that best separate the classes."""

from sktexture.feature_selection._branch_and_bound import BranchAndBoundSelector
from sktexture.feature_selection._floating import FloatingSelector
from sktexture.feature_selection._ranking import POEACCSelector, fisher_score

__all__ = [
    "BranchAndBoundSelector",
    "FloatingSelector",
    "POEACCSelector",
    "fisher_score",
]
