import os
import pickle
import re
import shlex
from pathlib import Path

import chromatex
import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROOT = Path(__file__).parents[2]
FEW = {"features": "lbp", "search": "none", "augment": 0, "robustness": 0, "quiet": True}


@pytest.fixture(scope="module")
def saved(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    chromatex.classify(folder, out=out, **FEW)
    return out / "model.h5"


def test_a_study_writes_the_files_of_the_command(command, folder, saved):
    words = "--features lbp --search none --augment 0 --robustness 0 --out out".split()
    command("classify", folder, *words)
    for name in "result.json", "predictions.csv":
        assert Path("out", name).read_bytes() == (saved.parent / name).read_bytes()


def test_predictions_equal_those_of_the_command(command, folder, paths, arrays, saved):
    printed = command("predict", saved, folder, "--probabilities")
    model = pickle.loads(pickle.dumps(chromatex.load(saved)))
    chances = np.float32([[row[f"p:{name}"] for name in model.classes_] for row in printed])
    for images in folder, paths, arrays:
        assert model.predict(images).tolist() == [row["label"] for row in printed]
        assert_array_equal(model.predict_proba(images), chances)
    details = model.predict_details(paths)
    for column in "path", "nearest":
        assert details[column].tolist() == [row[column] for row in printed]
    assert_array_equal(details["distance"], np.float32([row["distance"] for row in printed]))


def test_queries_equal_those_of_the_command(command, folder, paths, arrays):
    assert chromatex.retrieve(folder, "index", top=3, **FEW)["precision"] > 0.5
    printed = command("query", "index/model.h5", paths[0], paths[15], "--top=4")
    found = chromatex.load("index/model.h5").query([arrays[0], arrays[15]], top=4)
    assert [(one.path, np.float32(one.distance), one.label) for one in found[0] + found[1]] == [
        (row["path"], np.float32(row["distance"]), row["label"]) for row in printed
    ]


def test_tiles_of_an_array_are_mapped(folder, arrays, labels):
    chromatex.classify(folder, "out", tile=20, **FEW)
    model = chromatex.load("out/model.h5")
    os.remove("out/model.h5")
    mosaic = np.hstack([arrays[0], arrays[-1]])
    tiles = model.predict_details(mosaic, tiles=True)
    assert tiles["x"].tolist() == [0, 20, 40, 60] * 2
    assert tiles["label"].tolist() == labels[[0, 0, -1, -1] * 2].tolist()
    assert os.listdir() == ["out"]
    model.predict(mosaic, maps="maps")
    assert len(list(Path("maps").glob("*.png"))) == 1
    assert model.predict_details(mosaic, tiles=True, stride=10)["x"].tolist()[:3] == [0, 10, 20]


def test_a_model_is_evaluated_on_the_images_that_did_not_train_it(folder, saved):
    trained = chromatex.classify(folder, saved.parent, **FEW)
    assert chromatex.evaluate(saved, folder, out="out")["accuracy"] == trained["accuracy"]


def test_a_dry_run_gives_its_forecast(folder):
    assert "30 images" in chromatex.classify(folder, dry_run=True, **FEW)["forecast"]
    assert os.listdir() == []


def test_a_study_runs_while_h5py_has_its_files_open(folder):
    first = chromatex.classify(folder, "out", **FEW)
    with h5py.File("out/features.h5") as store, h5py.File("out/model.h5"):
        assert chromatex.classify(folder, "out", **FEW) == first
        assert store["features"][:].any()
    assert not [name for name in os.listdir("out") if "damaged" in name or name == "earlier"]


def test_bad_input_is_named(folder, arrays, saved):
    model = chromatex.load(saved)
    Path("cut.h5").write_bytes(saved.read_bytes()[:-9])
    for call, message in [
        (lambda: chromatex.load("cut.h5"), "cut.h5 is damaged"),
        (lambda: chromatex.classify(folder), "needs --out"),
        (lambda: chromatex.classify("--absent", "out"), "--absent does not exist"),
        (lambda: chromatex.classify(arrays, "out"), "data must be a path"),
        (lambda: model.predict([arrays[0], "absent.png"]), "absent.png: No such file[^\n]*$"),
        (lambda: model.predict(arrays, skip_bad=True), "predict_details"),
        (lambda: model.predict_details(arrays, tiles=True), "a model of tiles"),
        (lambda: model.query(arrays, top=0), "--top 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_the_examples_of_the_manual_run(command):
    manual = (ROOT / "docs/python.md").read_text()
    command(*shlex.split(re.search(r"```sh\nchromatex (.*)", manual)[1]))
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.S)), names)
    assert names["result"]["accuracy"] > 0.8
