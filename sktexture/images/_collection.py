"""From any container of samples to batches, a few images at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from sktexture._core.threads import count_threads, map_threads, split_evenly
from sktexture._core.types import Array, Images
from sktexture.images._batch import Batch
from sktexture.images._containers import are_equal_arrays, unpack
from sktexture.images._packing import BATCH_VALUES, gather, pack_stack, values_held
from sktexture.images._roi import ROI
from sktexture.images._sample import PATH_TYPES, Image, load, unmasked
from sktexture.images._small_rois import pack_small_rois

Result = TypeVar("Result")

_MOST_VALUES_KEPT = 1 << 24
_TASKS_A_THREAD = 3
_LONGEST_TASK = 2048
# On fewer values than this, a thread would finish before another woke up.
_LEAST_SHARE = 1 << 14


class Collection:
    """The samples of `X`. Files are read only when their batch is asked for."""

    def __init__(self, X: Images) -> None:
        if isinstance(X, Collection):
            vars(self).update(vars(X))
            return
        self.container = X
        self.samples = unpack(X)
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
        part = Collection([None])
        part.positions = indices.tolist()
        part.container = part.samples = self._take(part.positions)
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
        """Yield the samples at rising indices in batches, not always in order."""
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
            # Sources that are made on demand hold no crops, and are left unmade.
            loaded = batch.sources if isinstance(batch.sources, list) else []
            crops = [image for image in loaded if image.window]
            room -= batch.values.size + sum(map(values_held, crops))
            batches.append(batch)
            if room < 0:
                batches.clear()
            yield batch
        if room >= 0:
            kept[indices, crop] = batches

    def _read_batches(self, indices: Sequence[int], crop: bool) -> Iterator[Batch]:
        chosen = self._take(indices)
        is_stack = isinstance(chosen, np.ndarray) or are_equal_arrays(chosen)
        # Each sample with four channels has to show that its fourth is constant.
        if is_stack and chosen[0].shape[2:] != (4,):
            return self._slice_stack(chosen, indices)
        if batches := pack_small_rois(list(chosen), indices, self.name):
            return batches
        images = ((index, self.load(index, crop=crop)) for index in indices)
        return gather(images, self.name)

    def _take(self, indices: Sequence[int]) -> Array | list[Any]:
        """Return the samples at rising indices, without copying any."""
        first, last = indices[0], indices[-1]
        if last - first + 1 == len(indices):
            return self.samples[first : last + 1]
        return [self.samples[index] for index in indices]

    def _slice_stack(
        self, stack: Array | list[Array], indices: Sequence[int]
    ) -> Iterator[Batch]:
        image = self.load(indices[0])
        step = max(1, BATCH_VALUES // image.pixels.size)
        for first in range(0, len(indices), step):
            part, chosen = stack[first : first + step], indices[first : first + step]
            positions = np.fromiter(chosen, np.int64, len(chosen))
            inside = unmasked(part, image.form)
            yield pack_stack(part, inside, image.form, positions, self.name)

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
        failures: list[int] = []  # where tasks failed; the later ones then give up

        def run(task: slice) -> list[Result]:
            results = []
            try:
                for batch in self.batches(range(len(self))[task], crop=crop):
                    if any(start < task.start for start in failures):
                        break
                    shares = min(spare_threads, batch.values.size // _LEAST_SHARE or 1)
                    results.append(function(batch._replace(n_threads=shares)))
            except BaseException:
                failures.append(task.start)
                raise
            return results

        n_tasks = max(_TASKS_A_THREAD * n_threads, len(self) // _LONGEST_TASK)
        tasks = split_evenly(len(self), n_tasks)
        stop_all = partial(failures.append, -1)
        for results in map_threads(run, tasks, n_threads, on_exit=stop_all):
            yield from results

    def tabulate(
        self, function: Callable[[Batch], Array], *, n_jobs: int | None = None
    ) -> Array:
        """Collect a function's rows, one for each sample of a batch, in X's order."""
        table = None
        for indices, rows in self.map(
            lambda batch: (batch.indices, function(batch)), n_jobs=n_jobs, crop=True
        ):
            if len(rows) == len(self):
                table = np.ascontiguousarray(rows, np.float64)
                continue
            if table is None:
                table = np.empty((len(self), *rows.shape[1:]))
            table[indices] = rows
        assert table is not None
        return table
