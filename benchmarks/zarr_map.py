"""Peak memory of a GLCM map from Zarr to Zarr: python -m benchmarks.zarr_map [SIDE]

The full 20,000 x 20,000 map takes about 20 GB in the temporary folder (see TMPDIR).
"""

import subprocess
import sys
import tempfile
import time

import dask.array as da
import numpy as np
import zarr

from benchmarks.common import photographs
from benchmarks.memory import peak_megabytes
from sktexture.descriptors import GLCM
from sktexture.maps import TextureMap

CHUNK = 2048


def write_raster(path, side):
    raster = zarr.create_array(
        path, shape=(side, side), chunks=(CHUNK,) * 2, dtype="u1"
    )
    strip = np.tile(np.hstack(photographs()), (CHUNK // 512, side // 1536 + 1))
    for top in range(0, side, CHUNK):
        raster[top : top + CHUNK] = np.roll(strip, top, axis=1)[: side - top, :side]


def measure(folder):
    start = time.perf_counter()
    raster = da.from_zarr(f"{folder}/raster.zarr")
    mapper = TextureMap(GLCM())
    lazy = mapper.fit_transform(raster)
    lazy.to_zarr(f"{folder}/map.zarr")
    seconds, peak = time.perf_counter() - start, peak_megabytes()

    # Where four chunks meet, the stored map is that of the pixels in memory.
    seam = lazy.chunksize[0]
    stored = zarr.open_array(f"{folder}/map.zarr", mode="r")
    direct = mapper.transform(np.asarray(raster[(slice(seam - 27, seam + 27),) * 2]))
    around = (slice(seam - 20, seam + 20),) * 2
    np.testing.assert_allclose(stored[around], direct[7:-7, 7:-7], rtol=1e-6)
    print("| Raster | Map | Peak memory | Wall time |\n|---|--:|--:|--:|")
    print(
        f"| {raster.shape[0]:,} x {raster.shape[1]:,} | {lazy.nbytes / 1e9:.1f} GB | "
        f"{peak:.0f} MB | {seconds:.0f} s |"
    )


def main(side=20_000):
    with tempfile.TemporaryDirectory() as folder:
        write_raster(f"{folder}/raster.zarr", int(side))
        command = [sys.executable, "-m", "benchmarks.zarr_map", "--measure", folder]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        main(*sys.argv[1:])
