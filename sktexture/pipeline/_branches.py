"""Flatten nested pipelines and unions into the branches that end in a descriptor."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sklearn.pipeline import FeatureUnion, Pipeline

from sktexture.base import Descriptor, ImageTransformer
from sktexture.images._batch import Batch

Chain = tuple[ImageTransformer, ...]


class Branch(NamedTuple):
    """The image steps on the way to a descriptor, and the weight of its columns."""

    chain: Chain
    descriptor: Descriptor
    weight: float


def list_branches(steps: Sequence[tuple[str, Any]]) -> list[Branch]:
    """Return the branches of a pipeline's steps, in the order of the columns."""
    branches = list(_branch_out(list(_flatten(steps)), (), 1.0))
    if not branches:
        raise ValueError("Every descriptor of the union is dropped. Keep at least one.")
    return branches


def _flatten(steps: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    if not all(isinstance(one, tuple | list) and len(one) == 2 for one in steps):
        raise ValueError(f"steps must be a list of (name, step) pairs; got {steps!r}.")
    names = [name for name, _ in steps]
    if len(set(names)) < len(names) or any("__" in name for name in names):
        raise ValueError(f'Steps need different names without "__"; got {names}.')
    for name, step in steps:
        if isinstance(step, Pipeline):
            yield from _flatten(step.steps)
        elif step not in (None, "passthrough"):
            yield name, step


def _branch_out(
    steps: list[tuple[str, Any]], chain: Chain, weight: float
) -> Iterator[Branch]:
    name, last = steps[-1] if steps else ("last", None)
    for earlier in steps[:-1]:
        chain += (_check_step(*earlier, ImageTransformer),)
    if not isinstance(last, FeatureUnion):
        yield Branch(chain, _check_step(name, last, Descriptor), weight)
        return
    weights = last.transformer_weights or {}
    if unknown := set(weights) - set(last.named_transformers):
        raise ValueError(
            f"transformer_weights names steps that do not exist: {unknown}."
        )
    for name, member in last.transformer_list:
        if member != "drop":
            members = list(_flatten([(name, member)]))
            yield from _branch_out(members, chain, weight * weights.get(name, 1.0))


def _check_step(name: str, step: Any, base: Any) -> Any:
    if not isinstance(step, base):
        raise ValueError(
            "ImagePipeline takes ImageTransformers, and then a Descriptor or a "
            f"FeatureUnion of them. Step {name!r} is {step!r}, which is no "
            f"{base.__name__}. Put steps that work on tables after the ImagePipeline, "
            "in an ordinary Pipeline."
        )
    if type(step).transform is not base.transform:
        raise ValueError(
            f"Step {name!r} overrides transform, which ImagePipeline does not call. "
            f"Write the hooks that {base.__name__} documents, or use a Pipeline."
        )
    return step


class Processed:
    """A batch after any chain of steps; chains that start alike share the work."""

    def __init__(self, batch: Batch) -> None:
        self.batches: dict[Chain, Batch] = {(): batch}

    def through(self, chain: Chain) -> Batch:
        """Return the batch after the steps of a chain."""
        if chain not in self.batches:
            self.batches[chain] = chain[-1]._transform_batch(self.through(chain[:-1]))
        return self.batches[chain]
