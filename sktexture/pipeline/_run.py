"""One call's pass over the samples: fetch what is cached, and compute the rest."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from sktexture._core.progress import progress_bar
from sktexture._core.threads import split_evenly
from sktexture._core.types import Array, FilePath, Images
from sktexture.images._batch import Batch
from sktexture.images._collection import Collection
from sktexture.images._sample import Image
from sktexture.pipeline._branches import Chain, Processed
from sktexture.pipeline._cache import DECODED, Rows
from sktexture.pipeline._keys import digest, reads_file, sample_keys

# Rows are stored after each block of samples, so an interrupted run loses little.
_BLOCK = 2048
_CLUSTER_BLOCK = 256

Work = tuple[Chain, Callable[[Batch], Array]]
Progress = Callable[[int], object]


class Job(NamedTuple):
    """A function of the batches after a chain, and the table that its rows go into."""

    chain: Chain
    function: Callable[[Batch], Array]
    setting: Any  # all that the function's rows depend on, beside chain and sample
    out: Array


class Run:
    """The samples of one call, and how they are to be worked through."""

    def __init__(
        self,
        X: Images,
        *,
        crop: bool,
        cache: FilePath | None,
        n_jobs: int | None,
        verbose: bool,
    ) -> None:
        self.collection = Collection(X)
        self.crop, self.cache, self.n_jobs, self.verbose = crop, cache, n_jobs, verbose
        self._first: Image | None = None
        self._keeps_files = False

    @cached_property
    def keys(self) -> Array:
        """The digest of each sample."""
        return sample_keys(self.collection, self.crop)

    def start_fit(self) -> Batch:
        """Return the first sample, which is kept so that it is decoded only once.

        To be fitted on the same files again is the mark of a search. From then on the
        decoded files are kept too, which a single pass would have no use for.
        """
        self._first = self.collection.load(0, crop=self.crop)
        fits = self._first.pixels.nbytes * len(self.collection) < DECODED.budget
        if self.cache and fits and reads_file(self.collection.samples[0]):
            fitted_on = Rows("memory", b"fitted on", 0)
            nothing = np.empty((len(self.keys), 0))
            self._keeps_files = not fitted_on.fetch(self.keys, nothing).all()
            fitted_on.store(self.keys, nothing)
        return next(self._block(np.arange(1)).batches(crop=self.crop))

    def fill(self, jobs: Sequence[Job], task: str) -> None:
        """Fill in every job's table."""
        missing = np.ones((len(jobs), len(self.collection)), bool)
        caches = [self._cached_rows(job) for job in jobs]
        for wanted, job, rows in zip(missing, jobs, caches, strict=True):
            if rows is not None:
                wanted[:] = rows.fetch(self.keys, job.out)
        todo = np.flatnonzero(missing.any(axis=0))
        if len(todo) == 0:
            return
        active = np.flatnonzero(missing.any(axis=1)).tolist()
        work = [(jobs[which].chain, jobs[which].function) for which in active]

        with progress_bar(
            self.verbose, total=len(todo), desc=task, unit="image"
        ) as bar:
            for block, tables in self._compute(todo, work, bar.update):
                for which, table in zip(active, tables, strict=True):
                    jobs[which].out[block] = table
                    new, rows = missing[which, block], caches[which]
                    if rows is not None and new.any():
                        rows.store(self.keys[block[new]], table[new])

    def _cached_rows(self, job: Job) -> Rows | None:
        if not self.cache:
            return None
        try:
            setting = digest([job.chain, job.setting])
        except Exception:
            return None  # state that cannot be digested is not cached
        return Rows(self.cache, setting, job.out.shape[1])

    def _compute(
        self, todo: Array, work: list[Work], progress: Progress
    ) -> Iterator[tuple[Array, list[Array]]]:
        if self.n_jobs == 1 or not _on_cluster():
            for part in split_evenly(len(todo), len(todo) // _BLOCK + 1):
                samples = self._block(todo[part])
                yield todo[part], _work(samples, work, self.crop, self.n_jobs, progress)
            return

        n_blocks = max(4 * effective_n_jobs(-1), len(todo) // _CLUSTER_BLOCK)
        blocks = [todo[part] for part in split_evenly(len(todo), n_blocks)]
        results = Parallel(self.n_jobs or -1, return_as="generator", batch_size=1)(
            delayed(_work)(self.collection.subset(block), work, self.crop)
            for block in blocks
        )
        for tables, block in zip(results, blocks, strict=True):
            progress(len(block))
            yield block, tables

    def _block(self, indices: Array) -> Collection:
        block = self.collection.subset(indices)
        first = self._first if indices[0] == 0 else None
        if not self.cache or not reads_file(block.samples[0]):
            block.loaded = {} if first is None else {0: first}
            return block
        names: list[Hashable] = [
            (key, self.crop) for key in self.keys[indices].tolist()
        ]
        block.loaded = {
            index: image
            for index, name in enumerate(names)
            if (image := DECODED.get(name)) is not None
        }
        if first is not None:
            block.loaded[0] = first
        if self._keeps_files:
            block.on_load = lambda index, image: _keep(names[index], image)
        return block


def _keep(name: Hashable, image: Image) -> None:
    # Copies, since a view would keep alive, or follow changes to, what it views.
    mask = None if image.mask is None else image.mask.copy()
    image = image._replace(pixels=image.pixels.copy(), mask=mask)
    DECODED.put(name, image, image.pixels.nbytes + (0 if mask is None else mask.nbytes))


def _work(
    samples: Collection,
    work: list[Work],
    crop: bool,
    n_jobs: int | None = None,
    progress: Progress = bool,
) -> list[Array]:
    """Return each function's table for a block of samples."""

    def compute(batch: Batch) -> tuple[Array, list[Array]]:
        processed = Processed(batch)
        rows = [function(processed.through(chain)) for chain, function in work]
        return batch.indices, [part.reshape(batch.n_samples, -1) for part in rows]

    tables: list[Array] = []
    for indices, parts in samples.map(compute, n_jobs=n_jobs, crop=crop):
        tables = tables or [np.empty((len(samples), part.shape[1])) for part in parts]
        for table, part in zip(tables, parts, strict=True):
            table[indices] = part
        progress(len(indices))
    return tables


def _on_cluster() -> bool:
    """Say whether this is the client of a joblib backend such as Dask's."""
    backend, _ = get_active_backend()
    built_in = type(backend).__module__ == "joblib._parallel_backends"
    return not built_in and not backend.nesting_level
