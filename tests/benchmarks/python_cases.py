"""The Python package: beside the command, and beside the usual tools."""

import inspect
import os
import ssl  # noqa: F401 (Otherwise the module loads half of the system's OpenSSL beside conda's.)
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import chromatex
import mahotas
import numpy as np
from harness import CORES, ONE_CORE, ROOT, TWO_CORES, duration, heading, job, least, row, timed
from inputs import flat_folder, images_in, pixels, public
from mlxtend.feature_selection import SequentialFeatureSelector
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

PAPER = ROOT / "jobs/porebski.ini"


@contextmanager
def cores(count: int) -> Iterator[None]:
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def command_seconds(folder: Path, options: str, launcher: list[str]) -> float:
    return least(lambda: job("extract", folder, options, launcher)["wall"])


def python_batches() -> None:
    heading("A batch from Python", "Images", "Features", "Cores", "Command", "Paths", "Arrays")
    for kind in ["VisTex 128", "Corel 384x256"]:
        folder = flat_folder(kind)
        paths = images_in(folder)
        arrays = [pixels(path) for path in paths]
        for name, file in [("the first paper's", PAPER), ("default", None)]:
            for count, launcher in [(1, ONE_CORE), (2, TWO_CORES)]:
                command = command_seconds(folder, f"--job {file}" if file else "", launcher)
                extract = partial(chromatex.extract, job=file, threads=count)
                with cores(count):
                    ours = [timed(partial(extract, images)) for images in (paths, arrays)]
                shown = [f"{duration(seconds)} ({seconds / command:.2f}x)" for seconds in ours]
                row(kind, name, count, duration(command), *shown)


def python_arrays() -> None:
    heading("One array a call, the first paper's features", "Images", "Median", "99th percentile")
    for kind in ["VisTex 128", "smooth 128", "noise 128"]:
        times = []
        for image in [pixels(path) for path in images_in(flat_folder(kind))]:
            start = time.perf_counter()
            chromatex.extract(image, features="haralick", levels=16, distances=1)
            times.append(time.perf_counter() - start)
        row(kind, *map(duration, np.percentile(times, [50, 99])))


def with_peers(paths: list[Path], y: np.ndarray, train: np.ndarray) -> float:
    def describe(path: Path) -> np.ndarray:
        image = Image.open(path)
        planes = np.dstack([np.asarray(image.convert(space)) for space in ("RGB", "HSV", "YCbCr")])
        planes = np.moveaxis(planes // 16, 2, 0)
        return np.concatenate([mahotas.features.haralick(p, return_mean=True) for p in planes])

    x = np.array([describe(path) for path in paths])
    selector = SequentialFeatureSelector(LinearDiscriminantAnalysis(), k_features=10, cv=3)
    model = make_pipeline(selector, MinMaxScaler(), KNeighborsClassifier(1))
    return model.fit(x[train], y[train]).score(x[~train], y[~train])


def with_same_steps(paths: list[Path], y: np.ndarray, train: np.ndarray) -> float:
    x = chromatex.extract(paths, features="haralick", spaces="rgb,hsv,yuv", distances=1)
    model = make_pipeline(
        chromatex.Selector(max_features=10), MinMaxScaler(), KNeighborsClassifier(1)
    )
    return model.fit(x[train], y[train]).score(x[~train], y[~train])


def with_defaults(paths: list[Path], y: np.ndarray, train: np.ndarray) -> float:
    x = chromatex.extract(paths)
    model = chromatex.Classifier(feature_names=chromatex.feature_names())
    return model.fit(x[train], y[train]).score(x[~train], y[~train])


def python_study() -> None:
    heading("A small study of OuTex from Python, on one core", "Tools", "Accuracy", "Time", "Lines")
    data = public("outex")
    if data.is_dir():
        paths = images_in(data)
        y, train = np.array([path.parent.name for path in paths]), np.arange(len(paths)) % 2 == 0
    else:
        table = np.genfromtxt(data, None, delimiter=",", names=True, encoding="utf-8")
        paths = [data.parent / path for path in table["path"]]
        y, train = table["label"], table["split"] == "train"
    for tools, study in [
        ("mahotas, mlxtend and scikit-learn: 3 spaces, 10 features, 1 neighbour", with_peers),
        ("chromatex and scikit-learn: the same steps", with_same_steps),
        ("chromatex: the defaults", with_defaults),
    ]:
        with cores(1):
            start = time.perf_counter()
            accuracy = study(paths, y, train)
            seconds = time.perf_counter() - start
        lines = sum(bool(line.strip()) for line in inspect.getsourcelines(study)[0]) - 1
        row(tools, f"{accuracy:.1%}", duration(seconds), lines)
