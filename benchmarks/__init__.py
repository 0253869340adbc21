"""Timings beside the fastest peers. Every library gets one thread, unless asked."""

import os

for _library in ("NUMBA", "OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ.setdefault("PICTOLOGICS_DISABLE_WARMUP", "1")
