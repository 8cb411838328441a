"""Times chromatex beside its peers. Arguments name the cases; with none, all run."""

import importlib
import os
import sys

CASES = {
    "extraction_cases": ["haralick", "patterns", "neutrosophic"],
    "learning_cases": ["scatter_searches", "neighbour_searches", "metrics", "neighbours"],
    "command_cases": ["jobs", "lookups", "large_images", "growth", "many_tiles", "wide_table"],
    "rank_cases": ["many_ranks"],
}


def main(wanted: list[str]) -> None:
    known = [case for cases in CASES.values() for case in cases]
    if set(wanted) - set(known):
        sys.exit("The cases are: " + " ".join(known))
    # Before NumPy loads: peers get one thread, and the best kernels for this CPU.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(setting, None)
    for module, cases in CASES.items():
        for case in cases:
            if case in wanted or not wanted:
                run = getattr(importlib.import_module(module), case)
                with importlib.import_module("threadpoolctl").threadpool_limits(1):
                    run()


if __name__ == "__main__":
    main(sys.argv[1:])
