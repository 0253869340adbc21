"""Peak memory of ImagePipeline over many files: python -m benchmarks.memory"""

import subprocess
import sys
import tempfile
from pathlib import Path

import PIL.Image

from benchmarks.common import photographs
from sktexture import ImagePipeline, tile
from sktexture.descriptors import GLCM
from sktexture.preprocessing import SigmaNormalizer

SIZES = (10_000, 100_000)


def peak_megabytes():
    """Read Linux's high-water mark, which unlike getrusage starts anew at exec."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def measure(folder, n_files, cache):
    paths = [f"{folder}/{index}.png" for index in range(int(n_files))]
    steps = [("norm", SigmaNormalizer()), ("glcm", GLCM())]
    model = ImagePipeline(steps, cache=None if cache == "None" else cache)
    table = model.fit_transform(paths)
    return peak_megabytes() - table.nbytes / 2**20


def main():
    tiles = tile(photographs(), size=64, stride=2)[0]
    print(f"| `cache` | {' | '.join(f'{size:,} files' for size in SIZES)} |")
    print("|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for index in range(max(SIZES)):
            PIL.Image.fromarray(tiles[index]).save(Path(folder, f"{index}.png"))
        del tiles
        for cache in ("memory", "None"):
            command = [sys.executable, "-m", "benchmarks.memory", folder, cache]
            peaks = [
                subprocess.check_output([*command, str(n)], text=True) for n in SIZES
            ]
            print(
                f"| {cache} | {' | '.join(f'{float(one):.0f} MB' for one in peaks)} |"
            )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(measure(sys.argv[1], sys.argv[3], sys.argv[2]))
    else:
        main()
