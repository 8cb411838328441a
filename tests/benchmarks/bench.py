"""Times chromatex beside its peers. Arguments name the cases; with none, all run."""

import ctypes
import importlib
import os
import sys

CASES = {
    "extraction_cases": ["haralick", "gradients", "patterns", "neutrosophic"],
    "learning_cases": [
        "scatter_searches",
        "neighbour_searches",
        "metrics",
        "neighbours",
        "near_copies",
    ],
    "command_cases": [
        "jobs",
        "defaults",
        "lookups",
        "large_images",
        "growth",
        "many_tiles",
        "wide_table",
    ],
    "rank_cases": ["budget", "ten_times", "many_ranks", "forecasts", "random_kills"],
    "slide_cases": ["large_slide", "slide_features", "start_up"],
    "python_cases": ["python_batches", "python_arrays", "python_study"],
}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def main(wanted: list[str]) -> None:
    known = [case for cases in CASES.values() for case in cases]
    if set(wanted) - set(known):
        sys.exit("The cases are: " + " ".join(known))
    # Before NumPy loads: peers get one thread, and the best kernels for this CPU.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(setting, None)
    # Peers keep the memory that they free, or page faults on their temporaries flatter us.
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
    for module, cases in CASES.items():
        for case in cases:
            if case in wanted or not wanted:
                run = getattr(importlib.import_module(module), case)
                with importlib.import_module("threadpoolctl").threadpool_limits(1):
                    run()


if __name__ == "__main__":
    main(sys.argv[1:])
