"""The inputs of the wide table: sizes, dtypes, contents and containers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage

from benchmarks.common import photographs
from benchmarks.shape import lobed_shapes
from sktexture import ROI, tile
from tests.support import save_pngs

PIXELS = 1 << 20  # in each workload, but for the single tile and the large image


def textures(side, count=None):
    """Return uint8 images that no kernel was tuned on: turned, mirrored and tiled."""
    count = count or max(1, PIXELS // side**2)
    mosaic = np.hstack([np.rot90(one) for one in photographs()])
    mosaic = np.pad(np.ascontiguousarray(mosaic), (37, max(side, 700)), "symmetric")
    rng = np.random.default_rng(side)
    corners = rng.integers(0, np.array(mosaic.shape) - side, (count, 2))
    return np.stack([mosaic[y : y + side, x : x + side] for y, x in corners])


def silhouettes(side, count=None):
    count = count or max(1, PIXELS // side**2)
    return np.resize(lobed_shapes(min(count, 32), side), (count, side, side))


@dataclass
class Workload:
    name: str
    X: object
    mask: np.ndarray | None = None  # which every sample has
    volumes: bool = False

    def images(self):
        """Yield what a peer starts from, decoding a file as its user would have to."""
        for sample in self.X:
            if isinstance(sample, Path):
                yield np.asarray(PIL.Image.open(sample))
            else:
                yield getattr(sample, "image", sample)


def workloads(make, folder):
    """Yield the workloads, on the images that `make(side, count)` gives."""
    usual = make(200)
    yield Workload("16² tiles", make(16))
    yield Workload("one 64² tile", make(64, 1))
    yield Workload("200²", usual)
    yield Workload("one 4096²", make(4096))
    yield Workload("uint16", usual * np.uint16(257))
    yield Workload("float64", usual / 255)
    yield Workload(
        "ragged", [one[n % 9 :, n % 7 :].copy() for n, one in enumerate(usual)]
    )
    disc = np.hypot(*np.mgrid[-100:100, -100:100]) < 100
    yield Workload("masked", [ROI(one, disc) for one in usual], disc)
    yield Workload("PNG files", save_pngs(usual, Path(folder, make.__name__)))
    if make is silhouettes:
        return
    yield Workload("RGB", np.stack([usual, usual[::-1], 255 - usual], axis=-1))
    yield Workload("flat", np.full_like(usual, 100))
    yield Workload("smooth", ndimage.gaussian_filter(usual, (0, 6, 6)))
    yield Workload(
        "noise", np.random.default_rng(0).integers(0, 256, usual.shape, "u1")
    )
    cubes = tile(photographs(), size=64, stride=3)[0][:256].reshape(4, 64, 64, 64)
    rois = [ROI(cube, spacing=(1, 1, 1)) for cube in cubes]
    yield Workload("64³ volumes", rois, volumes=True)
