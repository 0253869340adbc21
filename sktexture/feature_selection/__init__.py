"""Steps that keep the few features that best separate the classes."""

from sktexture.feature_selection._branch_and_bound import BranchAndBoundSelector

__all__ = ["BranchAndBoundSelector"]
