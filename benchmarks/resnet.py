"""A frozen, pretrained ResNet-50 for the benchmarks; needs torch and transformers."""

import time
from functools import cache

import numpy as np
import PIL.Image
import torch
from transformers import ResNetForImageClassification

NAME = "microsoft/resnet-50"

# ImageNet's channel statistics, by which the network's training images were scaled.
_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_DEVIATION = torch.tensor([0.229, 0.224, 0.225])[:, None, None]


@cache
def load():
    """Return the network without its classifier, downloading it on first use."""
    network = ResNetForImageClassification.from_pretrained(NAME).resnet
    return network.eval().requires_grad_(False)


def prepare(image, side=224):
    """Turn a path or uint8 array into the network's input; None keeps the size."""
    is_array = isinstance(image, np.ndarray)
    with PIL.Image.fromarray(image) if is_array else PIL.Image.open(image) as opened:
        rgb = opened.convert("RGB")
    if side is not None:
        rgb = rgb.resize((side, side), PIL.Image.Resampling.BICUBIC)
    pixels = torch.from_numpy(np.array(rgb)).permute(2, 0, 1) / 255
    return ((pixels - _MEAN) / _DEVIATION)[None]


def stage_maps(image, n_stages=4, side=224):
    """Return one image's map after each stage: 256, 512, 1024 and 2048 channels."""
    network = load()
    features, maps = network.embedder(prepare(image, side)), []
    for stage in network.encoder.stages[:n_stages]:
        features = stage(features)
        maps.append(features[0].numpy())
    return maps


def pooled_features(images, stages=(1, 2, 3), side=224):
    """Return a row of channel means for each image, and the CPU time an image."""
    stage_maps(images[0], max(stages), side)  # loads the network and warms it up
    rows, start = [], time.process_time()
    for image in images:
        maps = stage_maps(image, max(stages), side)
        rows.append(np.concatenate([maps[n - 1].mean(axis=(1, 2)) for n in stages]))
    return np.array(rows), (time.process_time() - start) / len(rows)
