"""Saved models, applied to new images."""

import os
import tempfile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import PATH_TYPES, Images, Masks, Path, encoded, image_list, keywords

_FOUND = np.dtype([("distance", np.float32), ("row", np.int32)])


class Neighbour(NamedTuple):
    """An indexed image that a query found."""

    query: str
    path: str
    distance: float
    label: str


def _texts(names: list[bytes]) -> NDArray[np.str_]:
    return np.array([os.fsdecode(name) for name in names], np.str_)


def _unpickle(data: bytes, path: str) -> "Model":
    with tempfile.NamedTemporaryFile(suffix=".h5") as file:
        file.write(data)
        file.flush()
        return Model(_core.load(os.fsencode(file.name)), path)


class Model:
    """A model or an index, as `load` gives it. It can be pickled.

    Its methods take images and masks as `extract` does, or the path of one folder or manifest. A
    model that was trained on a table takes a CSV file, a data frame, or a matrix whose columns are
    `feature_names_in_`. Their options are those of `chromatex predict` and `chromatex query`.

    Attributes
    ----------
    classes_ : array of str
        Empty for an index without labels.
    feature_names_in_ : array of str
        The features that the model reads.
    metric_ : str
    validation_score_ : float or None
        The cross-validated rate on the training rows.
    """

    def __init__(self, core: _core.Model, path: str) -> None:
        self._core, self._path = core, path
        self._from_table, names, classes, paths, self._labels, metric, rate = core.describe()
        self._indexed = _texts(paths)
        self.classes_, self.feature_names_in_ = _texts(classes), _texts(names)
        self.metric_, self.validation_score_ = metric, rate

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._core.encode(), self._path)

    def __repr__(self) -> str:
        sizes = f"{len(self.classes_)} classes, {len(self.feature_names_in_)} features"
        return f"<chromatex.Model: {self.metric_}, {sizes}>"

    def predict(self, images: Images, masks: Masks = None, **options: Any) -> NDArray[np.str_]:
        """The class of each image. The tiles of an image vote."""
        return self._one_each(images, masks, options)["label"]

    def predict_proba(
        self, images: Images, masks: Masks = None, **options: Any
    ) -> NDArray[np.float32]:
        """A row for each image, with the probability of each of `classes_`."""
        return self._one_each(images, masks, options)["probabilities"]

    def predict_details(
        self, images: Images, masks: Masks = None, *, tiles: bool = False, **options: Any
    ) -> dict[str, NDArray[Any]]:
        """All that the model says of each image, as arrays of one length.

        The keys are `path`, `label`, `probabilities`, `nearest`, `distance` and `unfamiliar`. With
        `tiles=True` there is a row for each tile, and also `x`, `y`, `width` and `height`. The
        option `maps` names a folder to write class maps to.
        """
        if self.classes_.size == 0:
            raise ValueError(f"{self._path} was built without labels, so it cannot predict")
        given = keywords(options, quiet=True, skip_maps=options.get("maps") is None)
        paths, integers, floats, found = self._core.look_up(
            os.fsencode(self._path), self._source(images, masks), given, False, bool(tiles)
        )
        label, unfamiliar, *area = np.frombuffer(integers, np.int32).reshape(-1, 6).T
        nearest = np.frombuffer(found, _FOUND)
        return {
            "path": _texts(paths),
            "label": self.classes_[label],
            "probabilities": np.frombuffer(floats, np.float32).reshape(-1, self.classes_.size),
            "nearest": self._indexed[nearest["row"]],
            "distance": nearest["distance"],
            "unfamiliar": unfamiliar.astype(bool),
        } | (dict(zip(("x", "y", "width", "height"), area, strict=True)) if tiles else {})

    def query(self, images: Images, masks: Masks = None, **options: Any) -> list[list[Neighbour]]:
        """For each image or tile, the `top` indexed images that are most like it, nearest first."""
        source, given = self._source(images, masks), keywords(options, quiet=True)
        paths, _, _, found = self._core.look_up(os.fsencode(self._path), source, given, True, False)
        if not paths:
            return []
        rows = np.frombuffer(found, _FOUND).reshape(len(paths), -1).tolist()
        return [
            [self._neighbour(os.fsdecode(query), *entry) for entry in row]
            for query, row in zip(paths, rows, strict=True)
        ]

    def _neighbour(self, query: str, distance: float, row: int) -> Neighbour:
        label = str(self.classes_[self._labels[row]]) if self._labels else ""
        return Neighbour(query, str(self._indexed[row]), distance, label)

    def _one_each(self, images: Images, masks: Masks, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("skip_bad"):
            raise ValueError("skip_bad would leave images without a row; use predict_details")
        return self.predict_details(images, masks, **options)

    def _source(self, given: Any, masks: Masks) -> "bytes | _core.ImageList | NDArray[Any]":
        if isinstance(given, PATH_TYPES) and masks is None:
            return encoded("images", given)
        if not self._from_table:
            return image_list(given, masks)
        if hasattr(given, "columns"):
            if missing := sorted(set(self.feature_names_in_.tolist()) - set(given.columns)):
                raise ValueError(f"the data frame lacks the model's feature '{missing[0]}'")
            given = given[self.feature_names_in_]
        values = np.asarray(given)
        if values.ndim != 2 or values.dtype.kind not in "biuf" or masks is not None:
            raise ValueError(f"{self._path} was trained on a table, so it takes rows of features")
        values = np.require(values, np.float32, ["C", "A"])
        if not np.isfinite(values).all():
            raise ValueError("a feature is NaN, or too large for float32")
        return values


def load(path: Path) -> Model:
    """Read the model.h5 that `classify` or `retrieve` wrote."""
    name = encoded("path", path)
    return Model(_core.load(name), os.path.abspath(os.fsdecode(name)))
