"""Accuracy of the shape features on MPEG-7: python -m benchmarks.mpeg7"""

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union

from benchmarks.common import data_folder
from sktexture.datasets import load_folder
from sktexture.decomposition import FisherLDA
from sktexture.descriptors import Moments, Shape, Zernike
from sktexture.pipeline import ImagePipeline
from sktexture.preprocessing import Threshold

MODEL = make_pipeline(FisherLDA(), KNeighborsClassifier(1))


def describe(folder):
    """Return the default features, which learn nothing, and the labels."""
    paths, labels = load_folder(folder, return_X_y=True)
    union = make_union(Shape(), Moments(), Zernike())
    features = ImagePipeline([("object", Threshold()), ("features", union)], cache=None)
    return features.fit_transform(paths), labels


def accuracies(table, labels, n_repeats=10):
    """Return the mean accuracy over five folds, for each of several shuffles."""
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=n_repeats, random_state=0)
    return cross_val_score(MODEL, table, labels, cv=folds).reshape(-1, 5).mean(axis=1)


def main():
    folder = data_folder("mpeg7")
    if folder is None:
        raise SystemExit("Set SKTEXTURE_DATA to the folder that holds mpeg7.")
    table, labels = describe(folder)
    scores = accuracies(table, labels)
    print(f"{table.shape[1]} features of {len(table)} shapes")
    print(f"Shuffled: {scores.mean():.3f} ({scores.min():.3f} to {scores.max():.3f})")
    print(f"Folds in file order: {np.mean(cross_val_score(MODEL, table, labels)):.3f}")


if __name__ == "__main__":
    main()
