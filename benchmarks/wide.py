"""Every image estimator on every workload: python -m benchmarks.wide [NAME ...]"""

import sys
import tempfile
import time
import warnings
from functools import cache

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from benchmarks.common import best_time
from benchmarks.contenders import contenders
from benchmarks.workloads import textures, workloads
from sktexture import ImagePipeline
from sktexture.base import Descriptor
from sktexture.preprocessing import SigmaNormalizer
from tests.reference.normalizers import sigma

FOLDER = tempfile.TemporaryDirectory()


def quick(call, clock=time.process_time):
    """Return the best of a few calls, or the time of one if that is long."""
    start = clock()
    call()
    first = clock() - start
    return first if first > 8 else best_time(call, repeats=2, seconds=0.1, clock=clock)


@cache
def inputs(make):
    return {one.name: one for one in workloads(make, FOLDER.name)}


def applies(contender, workload):
    if workload.volumes and not contender.volumes:
        return False
    if contender.only[:1] == ("not",):
        return workload.name not in contender.only
    return not contender.only or workload.name in contender.only


def ratio(contender, workload, step, prepare=np.asarray):
    """Return how many times faster a step is than the fastest peer that can run."""
    if len(workload.X) == 1 and workload.X[0].size < 10_000:  # the latency of serving
        step.fit(workload.X)
        ours = quick(lambda: step.transform(workload.X))
    else:
        ours = quick(lambda: step.fit_transform(workload.X))
    theirs = [
        quick(lambda peer=peer: peer(map(prepare, workload.images()), workload.mask))
        for peer in contender.peers.values()
    ]
    return min(theirs, default=np.nan) / ours


def ratios(contender):
    """Return the speed beside the fastest peer, by workload and by interface."""
    step, given = contender.estimator, inputs(contender.make)
    row = {
        name: ratio(contender, workload, clone(step))
        for name, workload in given.items()
        if applies(contender, workload)
    }
    if isinstance(step, Descriptor) and contender.make is textures:
        steps = make_pipeline(SigmaNormalizer(), clone(step)).steps
        for model in (
            make_pipeline(*dict(steps).values()),
            ImagePipeline(steps, cache=None),
        ):
            row[type(model).__name__] = ratio(
                contender, given["200²"], model, lambda one: sigma(one.astype(float))
            )
    return row


def costs(contender):
    """Return what does not depend on a peer: the cost of a pixel, and how it scales."""
    step, make = contender.estimator, contender.make
    given = inputs(make)
    if contender.only == ("RGB",):
        return {}

    def cost(X, n_jobs=None, clock=time.process_time):
        model = clone(step).set_params(n_jobs=n_jobs)
        return quick(lambda: model.fit_transform(X), clock)

    def speed_up(X):
        return cost(X, 1, time.perf_counter) / cost(X, 2, time.perf_counter)

    usual = given["200²"].X
    many, base = np.tile(usual, (10, 1, 1)), cost(usual)
    return {
        "ns a pixel": 1e9 * base / usual.size,
        "fit's share": quick(lambda: clone(step).fit(usual)) / base,
        "float64": cost(given["float64"].X) / base,
        "masked": cost(given["masked"].X) / base,
        "10x images": cost(many) / base,
        "10x pixels": cost(make(3162, 1)) / cost(make(1000, 1)),
        "2 threads, many": speed_up(many),
        "2 threads, one": speed_up(given["one 4096²"].X),
    }


def measure(measurement, names=()):
    """Return {estimator: {column: value}}, printing each row as it comes."""
    table = {}
    for contender in contenders():
        if not names or contender.name in names:
            with warnings.catch_warnings(action="ignore"):
                table[contender.name] = row = measurement(contender)
            cells = ", ".join(f"{column} {value:.2g}" for column, value in row.items())
            print(f"{contender.name}: {cells}", flush=True)
    return table


if __name__ == "__main__":
    measure(ratios, sys.argv[1:])
    measure(costs, sys.argv[1:])
