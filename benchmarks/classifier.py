"""The default classifier beside a frozen ResNet-50: python -m benchmarks.classifier

It needs the public data sets under $SKTEXTURE_DATA, and for the ResNet, torch and
transformers. Name "accuracy", "robustness" or "speed" to run only that part.
"""

import sys

import numpy as np
import PIL.Image
from skimage import data, transform
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
)

from benchmarks.common import compare, data_folder, optional, report, tiles
from sktexture import make_texture_classifier, make_texture_features, tile
from sktexture.datasets import load_folder
from sktexture.preprocessing import SigmaNormalizer


def draws(n_images, n_splits=20):
    return StratifiedShuffleSplit(n_splits, train_size=n_images, random_state=0)


FOLDS = RepeatedStratifiedKFold(n_splits=10, n_repeats=2, random_state=0)
PROTOCOLS = {
    "kth_tips": {
        "40 a class": draws(400),
        "10 a class": draws(100),
        "2 a class": draws(20),
    },
    "neu": {
        "10 folds": FOLDS,
        "half": draws(0.5),
        "10 a class": draws(60),
        "2 a class": draws(12),
    },
    "kather": {"10 folds": FOLDS, "10 a class": draws(80), "2 a class": draws(16)},
    "caltech10": {"15 a class": draws(150)},
}


def load(name):
    paths, y = load_folder(data_folder(name), return_X_y=True)
    return [np.asarray(PIL.Image.open(path)) for path in paths], np.asarray(y)


def percent(scores):
    return f"{100 * np.mean(scores):.1f} ± {100 * np.std(scores):.1f}"


def accuracy():
    """Score both kinds of features on the same splits, with the same later steps."""
    resnet, model = optional("benchmarks.resnet"), make_texture_classifier()
    print("| Set | Training images | sktexture | ResNet-50 |\n|---|---|--:|--:|")
    for name, protocols in PROTOCOLS.items():
        X, y = load(name)
        deep = resnet.pooled_features(X)[0] if resnet else None
        for protocol, cv in protocols.items():
            ours = percent(cross_val_score(model, X, y, cv=cv))
            theirs = (
                percent(cross_val_score(model[1:], deep, y, cv=cv))
                if resnet
                else "not installed"
            )
            print(f"| {name} | {protocol} | {ours} | {theirs} |", flush=True)


def to_bytes(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


def rotate(image, degrees):
    """Turn an image, and mask the corners that come in from outside."""
    turned = transform.rotate(
        image, degrees, order=3, mode="reflect", preserve_range=True
    )
    outside = transform.rotate(np.ones(image.shape), degrees, order=0) == 0
    return np.ma.array(to_bytes(turned), mask=outside)


def robustness():
    """Train on clean images, and test on changed ones."""
    rng = np.random.default_rng(0)
    changes = {
        "unchanged": lambda image: image,
        "turned by 90°": np.rot90,
        "turned by 30°": lambda image: rotate(image, 30),
        "contrast halved": lambda image: to_bytes((image + image.mean()) / 2),
        "noise, σ = 2": lambda image: to_bytes(rng.normal(image, 2)),
        "noise, σ = 5": lambda image: to_bytes(rng.normal(image, 5)),
    }
    scores = {change: [] for change in changes}
    for name, n_training in [("kth_tips", 400), ("kather", 0.5)]:
        X, y = load(name)
        splits = list(draws(n_training, 5).split(X, y))
        models = [
            [
                make_texture_classifier(normalizer=normalizer).fit(
                    [X[index] for index in train], y[train]
                )
                for train, _ in splits
            ]
            for normalizer in (None, SigmaNormalizer())
        ]
        for change, apply in changes.items():
            changed = list(map(apply, X))
            for fitted in models:
                hits = [
                    (model.predict(changed) == y)[test]
                    for model, (_, test) in zip(fitted, splits, strict=True)
                ]
                scores[change].append(f"{100 * np.mean(hits):.1f}")
    print("| Test images | kth_tips | normalized | kather | normalized |")
    print("|---|--:|--:|--:|--:|")
    for change, row in scores.items():
        print(f"| {change} | {' | '.join(row)} |")


def run():
    """Time the features alone; the network sees each image at its own size."""
    resnet, features = optional("benchmarks.resnet"), make_texture_features(cache=None)
    if resnet:
        resnet.torch.set_num_threads(1)
    photographs = [data.astronaut(), data.coffee(), data.immunohistochemistry()]
    for kind, X in [
        ("grey", tiles(200)),
        ("colour", tile(photographs, size=200)[0]),
        ("colour", tile(photographs, size=64)[0][:64]),
    ]:
        yield compare(
            f"Default features, {kind}, {X.shape[1]} x {X.shape[2]}",
            lambda X=X: features.fit_transform(X),
            "ResNet-50, stages 1 to 3",
            resnet and (lambda X=X: [resnet.stage_maps(one, 3, None) for one in X]),
            goal=20,
            units=len(X),
            repeats=3,
        )


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "robustness": robustness,
        "speed": lambda: report(run()),
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
