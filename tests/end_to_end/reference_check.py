"""Compares chromatex with an independent NumPy version of its methods, and prints one number.

Arguments: the folder of that version, a check, and an output folder with its data's root.
"""

import importlib
import json
import sys
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

reference, check, out, root = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
sys.path.insert(0, reference)
store = h5py.File(out / "features.h5")
names = list(store["names"].asstr())
values = store["features"][:].astype(np.float64)
labels = store["labels"].asstr()[:]
train = store["splits"].asstr()[:] == "train"


def share_close(family, absolute, relative, name_options=(), options=()):
    module = importlib.import_module(family)
    position = {name: column for column, name in enumerate(names)}
    columns = [position[name] for name in module.names(*name_options)]
    images = [np.asarray(Image.open(root / path).convert("RGB")) for path in store["paths"].asstr()]
    expected = np.array([module.extract(image, *options) for image in images])
    return np.mean(abs(values[:, columns] - expected) <= absolute + relative * abs(expected))


def haralick():
    spaces = tuple(importlib.import_module("colour").SPACES)
    illuminant = store["settings"].asstr()[0].split("=")[1].upper()
    cases = {tuple(int(part[1:]) for part in name.split("/")[2:4]) for name in names}
    return min(
        share_close("haralick", 2e-4, 2e-3, (spaces, *case), (spaces, *case, illuminant))
        for case in cases
    )


def largest_score_gap():
    result = json.loads((out / "result.json").read_text())
    options, gaps = result["options"], []
    for search, run in result["runs"].items():
        expected = importlib.import_module("selection").select(
            values[train],
            labels[train],
            int(options["max-features"]),
            search == "sffs",
            options["criterion"],
            float(options["max-correlation"]),
        )
        assert len(expected) == len(run["path"])
        gaps += [abs(step["score"] - expected[step["size"]][0]) for step in run["path"]]
    return max(gaps)


def largest_distance_gap():
    metrics = importlib.import_module("metrics")
    run = json.loads((out / "result.json").read_text())["runs"]["none"]
    if "shrinkage" in run:
        embed = metrics.fit_lda_for_retrieval(values[train], labels[train], run["shrinkage"])
    else:
        embed = metrics.fit_pca(values[train])
    ours, theirs = h5py.File(out / "model.h5")["index/points"][::7], embed(values[::7])
    distances = [np.linalg.norm(points[:, None] - points, axis=2) for points in (ours, theirs)]
    return abs(distances[0] - distances[1]).max()


checks = {
    "haralick": haralick,
    "gradients": lambda: share_close("gradients", 5e-4, 0),
    "lbp": lambda: share_close("lbp", 1e-6, 0),
    "neutrosophic": lambda: share_close("neutrosophic", 0.003, 0.01),
    "scores": largest_score_gap,
    "distances": largest_distance_gap,
}
print(checks[check]())
