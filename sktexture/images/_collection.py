"""From any container of samples to batches, a few images at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from threading import Event
from typing import Any, TypeVar

import numpy as np
import PIL.Image

from sktexture._core.threads import count_threads, map_threads, split_evenly
from sktexture._core.types import Array, Images
from sktexture.images._batch import Batch, pack, pack_stack
from sktexture.images._roi import ROI
from sktexture.images._sample import PATH_TYPES, Form, Image, load, unmasked

Result = TypeVar("Result")

# Values in a batch: enough to dwarf Python's overhead, few enough for the last cache.
_BATCH_VALUES = 1 << 20
_MOST_VALUES_KEPT = 1 << 24
_TASKS_A_THREAD = 3
_LONGEST_TASK = 2048


class Collection:
    """The samples of `X`. Files are read only when their batch is asked for."""

    def __init__(self, X: Images) -> None:
        if isinstance(X, Collection):
            vars(self).update(vars(X))
            return
        self.container = X
        self.samples = _list_samples(X)
        # What a pipeline sets: each sample's place in the caller's X, the samples that
        # it has read before, who wants those that are read now, and its image steps.
        self.positions: Sequence[int] = range(len(self.samples))
        self.loaded: dict[int, Image] = {}
        self.on_load: Callable[[int, Image], None] | None = None
        self.process: Callable[[Batch], Batch] | None = None
        # If set, batches are kept here for the next pass, as long as they are small.
        self.kept: dict[tuple[range, bool], list[Batch]] | None = None
        if len(self.samples) == 0:
            raise ValueError("X holds no samples. Pass at least one image.")

    def __len__(self) -> int:
        return len(self.samples)

    def subset(self, indices: Array) -> "Collection":
        """Return the samples at rising indices. They keep their names in messages."""
        first, last = indices[0], indices[-1]
        if last - first + 1 == len(indices):
            samples = self.samples[first : last + 1]
        else:
            samples = [self.samples[index] for index in indices.tolist()]
        part = Collection([None])
        part.container = part.samples = samples
        part.positions = indices.tolist()
        return part

    def through(self, process: Callable[[Batch], Batch]) -> "Collection":
        """Return the same samples, whose batches first go through `process`."""
        processed = Collection(self)
        processed.process = process
        return processed

    def name(self, index: int) -> str:
        """Return how messages refer to a sample."""
        sample = self.samples[index]
        source = sample.image if isinstance(sample, ROI) else sample
        path = f" ({source})" if isinstance(source, PATH_TYPES) else ""
        return f"Sample {self.positions[index]}{path}"

    def load(self, index: int, *, crop: bool = False) -> Image:
        """Read one sample, naming it in any error."""
        if index in self.loaded:
            return self.loaded[index]
        try:
            image = load(self.samples[index], crop=crop)
        except (ValueError, FileNotFoundError) as error:
            kind = ValueError if isinstance(error, ValueError) else FileNotFoundError
            raise kind(f"{self.name(index)}: {error}") from error.__cause__
        if self.on_load is not None:
            self.on_load(index, image)
        return image

    def batches(
        self, indices: Sequence[int] | None = None, *, crop: bool = False
    ) -> Iterator[Batch]:
        """Yield the samples in batches. Unlike samples may come out of order."""
        if indices is None:
            indices = range(len(self))
        if self.process is not None:
            return map(self.process, self._read_batches(indices, crop=False))
        if self.kept is not None and isinstance(indices, range):
            return self._keep_batches(self.kept, indices, crop)
        return self._read_batches(indices, crop)

    def _keep_batches(
        self, kept: dict[tuple[range, bool], list[Batch]], indices: range, crop: bool
    ) -> Iterator[Batch]:
        if (indices, crop) in kept:
            yield from kept[indices, crop]
            return
        batches: list[Batch] = []
        room = _MOST_VALUES_KEPT * len(indices) // len(self)
        for batch in self._read_batches(indices, crop):
            crops = [image for image in batch.sources or () if image.window]
            room -= batch.values.size + sum(map(_values_held, crops))
            batches.append(batch)
            if room < 0:
                batches.clear()
            yield batch
        if room >= 0:
            kept[indices, crop] = batches

    def _read_batches(self, indices: Sequence[int], crop: bool) -> Iterator[Batch]:
        # Each sample with four channels has to show that its fourth is constant.
        if isinstance(self.samples, np.ndarray) and self.samples.shape[3:] != (4,):
            return self._slice_stack(self.samples, indices)
        images = ((index, self.load(index, crop=crop)) for index in indices)
        return gather(images, self.name)

    def _slice_stack(self, stack: Array, indices: Sequence[int]) -> Iterator[Batch]:
        form = self.load(0).form
        step = max(1, _BATCH_VALUES * len(stack) // stack.size)
        for first in range(0, len(indices), step):
            chosen = indices[first : first + step]
            if isinstance(chosen, range):
                positions = np.arange(chosen.start, chosen.stop, chosen.step)
                part = stack[chosen.start : chosen.stop : chosen.step]
            else:
                positions = np.asarray(chosen)
                part = stack[positions]
            inside = unmasked(part, form)
            yield pack_stack(np.asarray(part), inside, form, positions, self.name)

    def map(
        self,
        function: Callable[[Batch], Result],
        *,
        n_jobs: int | None = None,
        crop: bool = False,
    ) -> Iterator[Result]:
        """Yield `function(batch)` for every batch, working on `n_jobs` threads."""
        n_threads = count_threads(n_jobs)
        if n_threads == 1:
            yield from map(function, self.batches(crop=crop))
            return

        spare_threads = max(1, n_threads // len(self))
        abandoned = Event()

        def run(task: slice) -> list[Result]:
            results = []
            for batch in self.batches(range(len(self))[task], crop=crop):
                if abandoned.is_set():
                    break
                results.append(function(batch._replace(n_threads=spare_threads)))
            return results

        n_tasks = max(_TASKS_A_THREAD * n_threads, len(self) // _LONGEST_TASK)
        tasks = split_evenly(len(self), n_tasks)
        for results in map_threads(run, tasks, n_threads, on_exit=abandoned.set):
            yield from results

    def tabulate(
        self, function: Callable[[Batch], Array], *, n_jobs: int | None = None
    ) -> Array:
        """Collect a function's rows, one for each sample of a batch, in X's order."""
        table = None
        for indices, rows in self.map(
            lambda batch: (batch.indices, function(batch)), n_jobs=n_jobs, crop=True
        ):
            if table is None:
                table = np.empty((len(self), *rows.shape[1:]))
            table[indices] = rows
        assert table is not None
        return table


def gather(
    images: Iterable[tuple[int, Image]], name: Callable[[int], str]
) -> Iterator[Batch]:
    """Pack numbered images as they come, each with others of its form and dtype."""
    groups: dict[tuple[Form, np.dtype], dict[int, Image]] = {}

    def flush() -> Iterator[Batch]:
        for key in list(groups):
            group = groups.pop(key)
            yield pack(list(group.values()), np.array(list(group)), name)

    waiting, form, dtype = 0, None, None
    for index, image in images:
        # Most images are like the last one, and a look-up costs as much as a load.
        if not waiting or image.form is not form or image.pixels.dtype is not dtype:
            form, dtype = image.form, image.pixels.dtype
            group = groups.setdefault((form, dtype), {})
        group[index] = image
        waiting += _values_held(image)
        if waiting >= _BATCH_VALUES:
            yield from flush()
            waiting = 0
    yield from flush()


def _values_held(image: Image) -> int:
    """Count a crop as the whole image, which it keeps alive."""
    if image.window is None:
        return image.pixels.size
    return math.prod(image.window[1]) * image.form.n_bands


def looks_like_colour(shape: tuple[int, ...]) -> bool:
    """Say if an array is likelier one colour image than a stack of narrow images."""
    return len(shape) == 3 and shape[2] in (1, 3, 4) and shape[1] > 6 and shape[0] > 1


def _list_samples(X: Images) -> Array | list[Any]:
    """Return a numeric stack as it is, and anything else as a list."""
    if isinstance(X, list):
        return X
    if not isinstance(X, np.ndarray):
        if isinstance(X, (*PATH_TYPES, ROI, PIL.Image.Image)):
            raise ValueError(
                f"X must be a collection of images, but it is one {type(X).__name__}. "
                "For one image, pass [image]; for a folder, use "
                "sktexture.datasets.load_folder."
            )
        if hasattr(X, "to_list"):
            return list(X.to_list())
        if not hasattr(X, "__array__"):
            if isinstance(X, Mapping | Set) or not hasattr(X, "__len__"):
                raise ValueError(
                    "X must be an array, list or Series of images; got "
                    f"{type(X).__name__}. Pass list(images)."
                )
            return list(X)
        X = np.asarray(X)

    if X.dtype.kind in "OUT" and X.ndim in (1, 2):
        if X.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"X has {X.shape[1]} columns. Pass only the column of images, with any "
                "masks inside it as ROI(image, mask)."
            )
        return list(X.ravel().tolist())
    if X.dtype.kind == "O" and X.ndim > 2:
        # What np.array(images, dtype=object) gives when the sizes happen to agree.
        return [np.array(sample.tolist()) for sample in X]
    if X.ndim < 3:
        raise ValueError(
            f"X must be a collection of images, but its shape is {X.shape}. For one "
            "image, pass [image]; for flattened images, reshape X to "
            "(n_samples, height, width)."
        )
    if looks_like_colour(X.shape):
        raise ValueError(
            f"X has shape {X.shape}, which looks like one colour image: pass [image]. "
            f"If it is a stack of images {X.shape[2]} pixels wide, pass list(X)."
        )
    stack: Array = X
    return stack
