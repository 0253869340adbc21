"""The accuracy of entropy regions: python -m benchmarks.regions_accuracy

Needs the public image sets under $SKTEXTURE_DATA.
"""

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from benchmarks.common import data_folder
from sktexture.datasets import load_folder
from sktexture.descriptors import Autoregressive, Color
from sktexture.regions import RegionClassifier

SETS = "caltech10", "kather"


def models():
    added = make_union(Autoregressive(), Color("opponent", ["mean", "std"]))
    histogram = Color(features="joint_histogram", bins=4)
    return {
        "Regions, six statistics": RegionClassifier(),
        "Regions, six statistics, mean": RegionClassifier(method="mean"),
        "Regions, with descriptors": RegionClassifier(added),
        "Whole image, colour histogram": make_pipeline(
            histogram, KNeighborsClassifier(1, metric="manhattan")
        ),
        "Whole image, the same descriptors": make_pipeline(
            added, StandardScaler(), KNeighborsClassifier(1)
        ),
    }


def main():
    if data_folder(SETS[0]) is None:
        raise SystemExit(f"Set SKTEXTURE_DATA to a folder with {' and '.join(SETS)}.")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    for folder in SETS:
        X, y = load_folder(data_folder(folder), return_X_y=True)
        for name, model in models().items():
            scores = cross_val_score(model, X, y, cv=folds, error_score="raise")
            repeats = np.reshape(scores, (-1, 5)).mean(axis=1).round(3)
            print(f"{folder}: {name}: {scores.mean():.3f} {repeats}", flush=True)


if __name__ == "__main__":
    main()
