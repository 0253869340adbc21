"""Draw the README's picture: python docs/make_overview.py

The photographs ship with scikit-image, and are in the public domain (CC0).
"""

from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import PIL.Image
from skimage import data

from sktexture import make_texture_search, plot
from sktexture.datasets import load_textures
from sktexture.descriptors import GLCM
from sktexture.maps import TextureMap

X, y = load_textures(return_X_y=True)
search = make_texture_search().fit(X[::2], y[::2])
textures = data.brick(), data.grass(), data.gravel()
strips = np.hstack([texture[:240, :80] for texture in textures])

figure = plt.figure(figsize=(11, 6), layout="constrained")
top, bottom = figure.subfigures(2, hspace=0.04)
image, entropy, matrix = top.subplots(1, 3)
scores, space = bottom.subplots(1, 2)

mapper = TextureMap(GLCM(features=["entropy"]))
plot.TextureMapDisplay.from_estimator(mapper, strips, ax=[image, entropy])
plot.CooccurrenceDisplay.from_estimator(GLCM(), data.grass(), ax=matrix)
plot.SearchDisplay.from_estimator(search, ax=scores)
plot.ProjectionDisplay.from_estimator(search, X[1::2], y[1::2], ax=space)
space.set(xlabel="Discriminant 1", ylabel="Discriminant 2")
for ax, title in {
    image: "Brick, grass and gravel",
    entropy: "A map of GLCM entropy",
    matrix: "The co-occurrence matrix of grass",
    scores: "A grid search on tiles under varied lighting",
    space: "Held-out tiles in the best model's LDA space",
}.items():
    ax.set_title(title)

figure.savefig(file := BytesIO(), dpi=110)
picture = (
    PIL.Image.open(file)
    .convert("RGB")
    .quantize(256, method=PIL.Image.Quantize.MEDIANCUT)
)
picture.save(Path(__file__).with_name("overview.png"), optimize=True)
