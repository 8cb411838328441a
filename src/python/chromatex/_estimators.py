"""The scikit-learn estimators. A parameter that is None has the command's default."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import wraps
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._arguments import Images, image_list, keywords, listed
from ._extraction import feature_names
from ._model import Model


@dataclass(eq=False, repr=False)
class Features(TransformerMixin, BaseEstimator):
    """Turn images into features, a row for each.

    `X` is a list of paths or arrays as for `extract`, or of (image, mask) pairs. The parameters are
    the command's input and feature options, where `neutrosophic_transform` is --transform. `fit`
    learns only the bit depth and the ranges of the bands, where the images call for those.

    Attributes
    ----------
    scaling_ : tuple
        The bit depth, the bands and their ranges, which every later image is read with.
    """

    features: str | Sequence[str] | None = None
    _: KW_ONLY
    spaces: str | Sequence[str] | None = None
    levels: int | Sequence[int] | None = None
    distances: int | Sequence[int] | None = None
    illuminant: str | None = None
    neutrosophic_transform: bool | None = None
    segments: int | None = None
    alpha: float | None = None
    beta: float | None = None
    window: int | None = None
    enhance_rounds: int | None = None
    entropy_tolerance: float | None = None
    resize: int | None = None
    bit_depth: int | None = None
    shrink: int | None = None
    crop: int | None = None
    mask_value: int | None = None
    mask_orientation: str | None = None
    mpp: float | None = None
    level: int | None = None
    bands: str | Sequence[int] | None = None
    range: Sequence[float] | None = None
    threads: int | None = None
    memory: str | None = None

    def fit(self, X: Images, y: Any = None, groups: Any = None) -> Self:
        """Check the options, and learn how to read the images. `y` and `groups` are ignored."""
        self.scaling_ = _core.fit_scaling(image_list(X), keywords(self._options(), quiet=True))
        return self

    def transform(self, X: Images) -> NDArray[np.float32]:
        """The features of each image, as float32."""
        given = keywords(self._options(), quiet=True)
        return np.asarray(_core.extract(image_list(X), given, getattr(self, "scaling_", None))[0])

    def fit_transform(self, X: Images, y: Any = None, groups: Any = None) -> NDArray[np.float32]:
        """`fit`, and then `transform`."""
        images = X if hasattr(X, "__len__") else listed("images", X)
        return self.fit(images).transform(images)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The name of each column. `input_features` is ignored."""
        fitted = {"bands": self.scaling_[1] or None} if hasattr(self, "scaling_") else {}
        return np.array(feature_names(**self._options() | fitted), object)

    def _options(self) -> dict[str, Any]:
        options = self.get_params()
        options["transform"] = options.pop("neutrosophic_transform")
        return options


def _without_list_index(method: Any) -> Any:
    """scikit-learn 1.2.1, which Debian has, takes a list's method `index` for a data frame's."""

    @wraps(method)
    def call(self: Features, X: Images, *more: Any, **named: Any) -> Any:
        images = iter(listed("images", X)) if callable(getattr(X, "index", None)) else X
        return method(self, images, *more, **named)

    return call


for _name in "transform", "fit_transform":
    setattr(Features, _name, _without_list_index(getattr(Features, _name)))


@dataclass(eq=False, repr=False)
class _Learner(BaseEstimator):
    """The options of a search, and the checks on a table."""

    search: str | Sequence[str] | None = None
    _: KW_ONLY
    criterion: str | None = None
    max_features: int | None = None
    max_correlation: float | None = None
    force: str | Sequence[str] | None = None
    exclude: str | Sequence[str] | None = None
    ants: int | None = None
    ant_rounds: int | None = None
    evaporation: float | None = None
    top: int | None = None
    seed: int | None = None
    threads: int | None = None
    memory: str | None = None
    feature_names: Sequence[str] | None = None

    def _checked(self, *data: Any, reset: bool) -> Any:
        rules = {"dtype": np.float32, "order": "C", "reset": reset}
        # The function replaced the method in scikit-learn 1.6.
        if hasattr(validation, "validate_data"):
            return validation.validate_data(self, *data, **rules)
        return self._validate_data(*data, **rules)

    def _training(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
    ) -> tuple[_core.Table, _core.Keywords, NDArray[Any]]:
        """The table, the options and the classes."""
        values, y = self._checked(X, y, reset=True)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        numbers = []
        if groups is not None:
            groups = np.asarray(groups)
            if groups.shape != labels.shape or np.any(groups != groups):
                raise ValueError(f"groups must name the group of each of the {len(labels)} rows")
            numbers = np.unique(groups.astype(str), return_inverse=True)[1].tolist()
        options = self.get_params()
        names = options.pop("feature_names")
        if names is None:
            names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(values.shape[1])])
        if len(names) != values.shape[1] or len(set(names)) != len(names):
            raise ValueError(f"feature_names must be {values.shape[1]} different names")
        columns = [os.fsencode(str(name)) for name in names]
        table = np.require(values, requirements="A"), columns, labels.tolist(), numbers
        return table, keywords(options, quiet=True), classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"requires_y": True}


@dataclass(eq=False, repr=False)
class Selector(SelectorMixin, _Learner):
    """Keep the features that a search chooses: "sfs", "sffs" or "aco".

    It keeps `max_features` of them, or fewer if the search runs out. The parameters are the
    command's options for selection. `force` and `exclude` match the columns of a data frame, or
    `feature_names`, or else x0, x1 and so on.

    Attributes
    ----------
    support_ : array of bool
        Whether each column is kept.
    subsets_ : list of arrays
        The columns of the best subset of each size, from the smallest.
    scores_ : array
        The criterion for each of `subsets_`. Higher is better.
    stop_reason_ : str
    """

    search: str = "sfs"

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the search. Under the criteria that count neighbours, none is of a row's group."""
        table, options, _ = self._training(X, y, groups)
        path, self.stop_reason_ = _core.select(table, options)
        self.subsets_ = [np.array(columns) for columns, _ in path]
        self.scores_ = np.array([score for _, score in path])
        self.support_ = np.isin(np.arange(self.n_features_in_), self.subsets_[-1:])
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        validation.check_is_fitted(self, "support_")
        return self.support_


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, _Learner):
    """The model of `chromatex classify`, on a table of features.

    As the command does, it cross-validates its searches, subset sizes and settings on the training
    rows, and calibrates its probabilities. The parameters are the command's options for selection
    and for the model. The kernel model weighs each family of features, which it knows by the
    columns of a data frame, or by `feature_names`.

    Attributes
    ----------
    classes_ : array
    support_ : array of bool
        Whether the model reads each column.
    search_ : str
        The search that won.
    validation_score_ : float or None
        The cross-validated accuracy, or None if there were too few groups to validate.
    """

    metric: str | None = None
    shrinkage: float | None = None
    neighbours: int | None = None
    landmarks: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model. Its validation folds never divide one of the `groups`."""
        table, options, classes = self._training(X, y, groups)
        core, columns, self.search_ = _core.fit(table, options)
        self._model = Model(core, "the classifier")
        self.classes_ = classes
        self.support_ = np.isin(np.arange(self.n_features_in_), columns)
        self.validation_score_ = self._model.validation_score_
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        numbers = self._details(X)["label"].astype(int)
        return self.classes_[numbers]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        """For each row, the probability of each of `classes_`."""
        return self._details(X)["probabilities"]

    def _details(self, X: ArrayLike) -> dict[str, NDArray[Any]]:
        validation.check_is_fitted(self, "support_")
        values = self._checked(X, reset=False)[:, self.support_]
        return self._model.predict_details(values, threads=self.threads)
