"""The tables of docs/selection.md: python -m benchmarks.selection_tables [NAME ...]"""

import sys
import time
from functools import cache

import numpy as np
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.common import data_folder, format_time
from benchmarks.selection import load_sonar, select
from sktexture import make_mazda_features
from sktexture.datasets import load_folder
from sktexture.decomposition import FisherLDA
from sktexture.descriptors import GLCM
from sktexture.feature_selection import (
    BranchAndBoundSelector,
    FloatingSelector,
    POEACCSelector,
    fisher_score,
)

SETS = ["kth_tips", "neu", "kather", "caltech10"]
CRITERIA = ["wilks", "mahalanobis", "bhattacharyya", "jeffries_matusita", "divergence"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@cache
def tables(name):
    """Return a set's 39 GLCM columns and its 279 MaZda columns, each with labels."""
    paths, y = load_folder(data_folder(name), return_X_y=True)
    steps = GLCM(distances=(1, 2, 4)), make_mazda_features()
    return [(step.fit_transform(paths), y) for step in steps]


def classifier(*steps):
    return make_pipeline(*steps, FisherLDA(), KNeighborsClassifier())


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_accuracies(label, accuracy):
    """Print a model's accuracy on each set, as a mean over its two tables."""
    means = [np.mean([accuracy(X, y) for X, y in tables(name)]) for name in SETS]
    print_row(label, *(f"{100 * mean:.1f}" for mean in [*means, np.mean(means)]))


def criteria():
    print_row("Criterion", *SETS, "Mean")
    for name in CRITERIA:
        models = [classifier(BranchAndBoundSelector(k, name, 2e6)) for k in (3, 6, 10)]
        print_accuracies(
            name,
            lambda X, y, models=models: [
                cross_val_score(model, X, y, cv=FOLDS) for model in models
            ],
        )


class LedoitWolfLDA(FisherLDA):
    def _choose_shrinkage(self, within, gram):
        return np.sqrt(super()._choose_shrinkage(within, gram))


def shrinkage():
    print_row("Shrinkage", *SETS, "Mean")
    for lda in FisherLDA(), LedoitWolfLDA(), FisherLDA(shrinkage=None):
        model = make_pipeline(lda, KNeighborsClassifier())
        print_accuracies(
            repr(lda), lambda X, y, model=model: cross_val_score(model, X, y, cv=FOLDS)
        )


def selectors():
    X, y = tables("kth_tips")[1]
    BranchAndBoundSelector(3).fit(X, y)  # compiles
    print_row("Selector", "Accuracy", "Time for one selection")
    for selector in [
        BranchAndBoundSelector(10),
        FloatingSelector(10),
        POEACCSelector(10),
        SelectKBest(fisher_score, k=10),
        SequentialFeatureSelector(classifier(), n_features_to_select=10, cv=3),
    ]:
        scores, times = [], []
        for train, test in FOLDS.split(X, y):
            start = time.process_time()
            chosen = selector.fit(X[train], y[train]).transform(X)
            times.append(time.process_time() - start)
            model = classifier().fit(chosen[train], y[train])
            scores.append(100 * model.score(chosen[test], y[test]))
        accuracy = f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}"
        print_row(type(selector).__name__, accuracy, format_time(np.mean(times)))


def sonar():
    X, y = load_sonar()
    select(X, y, 3, "mahalanobis")  # compiles
    print_row("Criterion", "Slowest size", "Its time", "All 59 sizes")
    for name in CRITERIA[:2]:
        times = {}
        for size in range(1, 60):
            start = time.process_time()
            select(X, y, size, name)
            times[size] = time.process_time() - start
        slowest = max(times, key=times.get)
        total = sum(times.values())
        print_row(name, str(slowest), format_time(times[slowest]), format_time(total))


if __name__ == "__main__":
    for table in criteria, shrinkage, selectors, sonar:
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table()
            print()
