import csv
import io
import os
import subprocess

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def command():
    """Runs the program, and gives the rows of what it prints."""

    def run(*arguments):
        words = [os.environ["CHROMATEX"], *map(str, arguments)]
        ended = subprocess.run(words, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return list(csv.DictReader(io.StringIO(ended.stdout)))

    return run


@pytest.fixture(scope="session")
def folder(command, tmp_path_factory):
    out = tmp_path_factory.mktemp("images")
    command("demo", "--images-only", "--classes=3", "--images=10", "--side=40", "--out", out)
    return out / "textures"


@pytest.fixture(scope="session")
def paths(folder):
    return sorted(folder.rglob("*.png"))


@pytest.fixture(scope="session")
def arrays(paths):
    return [np.asarray(Image.open(path)) for path in paths]


@pytest.fixture(scope="session")
def labels(paths):
    return np.array([path.parent.name for path in paths])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
