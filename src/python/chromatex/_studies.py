"""Whole studies, which fill an output folder as the commands do."""

import json
import os
from typing import Any

from . import _core
from ._arguments import Path, encoded, keywords


def _run(command: str, options: dict[str, Any], **operands: Path) -> dict[str, Any]:
    paths = [encoded(name, path) for name, path in operands.items()]
    folder, text = _core.run_job(command, paths, keywords(options))
    if not folder:
        return {"forecast": os.fsdecode(text)}
    with open(os.path.join(folder, b"result.json"), encoding="utf-8") as file:
        return json.load(file)


def classify(data: Path, out: Path | None = None, **options: Any) -> dict[str, Any]:
    """Run `chromatex classify` on a folder or manifest, and return the contents of result.json.

    The model and the report go to the folder `out`. After Ctrl-C, or the TimeoutError of
    `time_limit`, the same call resumes. With `dry_run=True` the result is {"forecast": text}.
    """
    return _run("classify", options | {"out": out}, data=data)


def retrieve(data: Path, out: Path | None = None, **options: Any) -> dict[str, Any]:
    """Run `chromatex retrieve`, which builds an index and scores it. See `classify`."""
    return _run("retrieve", options | {"out": out}, data=data)


def evaluate(model: Path, data: Path, out: Path, **options: Any) -> dict[str, Any]:
    """Score a saved model on other labelled data, and return the contents of result.json."""
    return _run("evaluate", options | {"out": out}, model=model, data=data)
