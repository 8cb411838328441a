"""Classify and retrieve images by colour and texture.

Keyword arguments are the options of the `chromatex` command, with `_` for `-`. Bad input raises
ValueError with the command's message. See docs/python.md.
"""

from typing import TYPE_CHECKING, Any

from ._core import version as __version__
from ._extraction import extract, feature_names
from ._model import Model, Neighbour, load
from ._studies import classify, evaluate, retrieve

if TYPE_CHECKING:
    from ._estimators import Classifier, Features, Selector

__all__ = [
    "Classifier",
    "Features",
    "Model",
    "Neighbour",
    "Selector",
    "__version__",
    "classify",
    "evaluate",
    "extract",
    "feature_names",
    "load",
    "retrieve",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and only the estimators need it.
    if name not in __all__:
        raise AttributeError(f"module 'chromatex' has no attribute '{name}'")
    from . import _estimators

    return getattr(_estimators, name)


def __dir__() -> list[str]:
    return __all__
