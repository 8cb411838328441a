"""From images to features."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Images, Masks, image_list, keywords

ROW = np.dtype([(name, np.int32) for name in ("image", "x", "y", "width", "height")])


@overload
def extract(
    images: Images, masks: Masks = None, *, return_rows: Literal[False] = False, **options: Any
) -> NDArray[np.float32]: ...
@overload
def extract(
    images: Images, masks: Masks = None, *, return_rows: Literal[True], **options: Any
) -> tuple[NDArray[np.float32], NDArray[np.void]]: ...
def extract(
    images: Images, masks: Masks = None, *, return_rows: bool = False, **options: Any
) -> NDArray[np.float32] | tuple[NDArray[np.float32], NDArray[np.void]]:
    """Compute the features of images, on all cores.

    Parameters
    ----------
    images : list of paths or arrays, or one of them
        An array is uint8 or uint16, of shape (height, width) or (height, width, 3) in RGB order.
    masks : list of paths or arrays, optional
        One for each image, or None for an image without one. Pixels that are zero are outside.
    return_rows : bool
        Also return where each row comes from, which matters with `tile` or `skip_bad`.
    **options
        The input and feature options of the command, such as `features`, `levels` or `tile`.

    Returns
    -------
    values : float32 array
        A row for each image or tile. `feature_names` names the columns.
    rows : structured array, with `return_rows`
        Its fields are `image`, a position in `images`, and `x`, `y`, `width` and `height`.
    """
    matrix, rows = _core.extract(image_list(images, masks), keywords(options, quiet=True), None)
    values = np.asarray(matrix)
    return (values, np.frombuffer(rows, ROW)) if return_rows else values


def feature_names(**options: Any) -> list[str]:
    """Name the columns that `extract` gives under the same options.

    For scenes of more than three bands, list the `bands`.
    """
    return _core.feature_names(keywords(options))
