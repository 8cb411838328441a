"""chromatex as a guest in the interpreter."""

import ctypes
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chromatex
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_no_mpi_starts_and_no_socket_opens(paths):
    script = """
import chromatex, ctypes, os, re, sys
chromatex.extract(sys.argv[1:])
started = ctypes.c_int(1)
ctypes.CDLL(chromatex._core.__file__).MPI_Initialized(ctypes.byref(started))
files = [os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd") if int(n) > 2]
print(started.value, any("socket" in name for name in files), "sklearn" in sys.modules)
"""
    # The program would take this variable for a launcher's.
    environment = os.environ | {"PMIX_RANK": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script, *paths[:4]], env=environment)
    assert printed.split() == [b"0", b"False", b"False"]


def test_opencv_keeps_its_thread_count(folder):
    # cv2 calls these two functions of the same library.
    library = re.search(r"/\S*libopencv_core\S*", Path("/proc/self/maps").read_text())[0]
    opencv = ctypes.CDLL(library)
    opencv._ZN2cv13setNumThreadsEi(2)
    before = opencv._ZN2cv13getNumThreadsEv()
    chromatex.classify(folder, "out", features="lbp", search="none", augment=1, quiet=True)
    assert opencv._ZN2cv13getNumThreadsEv() == before


def test_another_thread_runs_and_ctrl_c_stops_the_work():
    image = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    before = len(os.listdir("/proc/self/task"))

    def interrupt():
        while len(os.listdir("/proc/self/task")) < before + 3:
            os.sched_yield()
        os.kill(os.getpid(), signal.SIGINT)

    # A job started in the background inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    # Left alone, this would outlast the time that a test is given.
    with pytest.raises(KeyboardInterrupt):
        chromatex.extract([image] * 2000, features="neutrosophic", resize=2048, threads=1)


def test_a_study_at_its_time_limit_raises_and_resumes(folder):
    options = {"out": "out", "features": "lbp", "search": "none", "quiet": True}
    with pytest.raises(TimeoutError, match="time limit"):
        chromatex.classify(folder, time_limit=0.001, **options)
    assert chromatex.classify(folder, **options)["accuracy"] > 0.5


def test_threads_may_call_at_once(arrays):
    def work(levels):
        return chromatex.extract(arrays[: levels % 3 + 1], spaces="rgb", levels=levels)

    with ThreadPoolExecutor(4) as pool:
        for levels, values in enumerate(pool.map(work, range(2, 18)), 2):
            assert_array_equal(values, work(levels))


def two_threads(image):
    return chromatex.extract(np.tile(image, (16, 16, 1)), spaces="rgb", threads=2)


def test_a_forked_child_can_work(arrays):
    values = two_threads(arrays[0])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(two_threads, arrays[:1]).get(120), values)
