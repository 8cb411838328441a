"""Python's values in the forms that the library takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Path: TypeAlias = str | bytes | os.PathLike[Any]
Image: TypeAlias = Path | NDArray[Any]
Images: TypeAlias = Image | Iterable[Image | tuple[Image, Image | None]]
Masks: TypeAlias = Image | Iterable[Image | None] | None

PATH_TYPES = (str, bytes, os.PathLike)


def encoded(name: str, path: Any) -> bytes:
    if not isinstance(path, PATH_TYPES):
        raise ValueError(f"{name} must be a path, not {type(path).__name__}")
    text = os.fsencode(path)
    if not text or b"\0" in text:
        raise ValueError(f"{name} is empty, or holds a null character")
    return text


def _option_text(name: str, value: Any) -> bytes:
    if isinstance(value, bool | np.bool_):
        return b"yes" if value else b"no"
    if isinstance(value, PATH_TYPES):
        return encoded(name, value) if value else b""
    if isinstance(value, Real):
        return str(value).encode()
    if isinstance(value, Mapping):
        return b",".join(_option_text(name, f"{key}={item}") for key, item in value.items())
    if isinstance(value, list | tuple | range | np.ndarray) and np.ndim(value) == 1:
        return b",".join(_option_text(name, item) for item in value)
    raise ValueError(f"{name} must be a text, a number or a list, not {type(value).__name__}")


def keywords(options: Mapping[str, Any], **defaults: Any) -> _core.Keywords:
    """The options as the command takes them. None leaves an option at its default."""
    given = {name: value for name, value in options.items() if value is not None}
    return [
        (name.replace("_", "-"), _option_text(name, value))
        for name, value in (defaults | given).items()
    ]


def _is_one_image(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OSU":
        return value.ndim < 3 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, PATH_TYPES)


def listed(name: str, values: Any) -> list[Any]:
    """The items of a batch. One image makes a batch of one."""
    if _is_one_image(values):
        return [values]
    if hasattr(values, "columns") or (isinstance(values, np.ndarray) and values.ndim == 2):
        table = np.asarray(values)
        if table.shape[1] not in (1, 2):
            raise ValueError(f"a table of {name} has a column of images, and maybe one of masks")
        return [tuple(row) if len(row) == 2 else row[0] for row in table]
    if not isinstance(values, Iterable) or isinstance(values, Mapping | set | frozenset):
        raise ValueError(f"{name} must be a list of paths or arrays, not {type(values).__name__}")
    return list(values)


def _pixels(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise ValueError(
            f"{name} has dtype {array.dtype}, and must be uint8 or uint16. For values from 0 to 1, "
            "use (image * 255).round().astype('uint8')"
        )
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)) or array.size == 0:
        advice = ". For RGBA, pass image[..., :3], with image[..., 3] as its mask"
        raise ValueError(
            f"{name} has shape {array.shape}, and must be (height, width) or (height, width, 3)"
            + (advice if array.shape[2:] == (4,) else "")
        )
    return np.atleast_3d(np.asarray(array, array.dtype.newbyteorder("=")))


def _mask_numbers(name: str, mask: NDArray[Any]) -> NDArray[Any]:
    if mask.dtype.kind == "b":
        return mask.view(np.uint8)
    if mask.dtype.kind == "u" and mask.itemsize <= 2:
        return mask
    if mask.dtype.kind not in "iuf" or not np.all((mask >= 0) & (mask < 65536) & (mask % 1 == 0)):
        raise ValueError(f"{name} must hold booleans, or whole numbers from 0 to 65535")
    return mask.astype(np.uint16)


def image_list(images: Images, masks: Masks = None) -> _core.ImageList:
    """Names each array by its place, such as images[3], so that messages can point to it."""
    items = listed("images", images)
    if masks is not None:
        masks = listed("masks", masks)
        if len(masks) != len(items):
            raise ValueError(f"there are {len(items)} images, but {len(masks)} masks")
        items = list(zip(items, masks, strict=True))
    arrays = {}

    def name_of(name: str, value: Any, is_mask: bool) -> bytes:
        if isinstance(value, np.ndarray):
            arrays[name.encode()] = _pixels(name, _mask_numbers(name, value) if is_mask else value)
            return name.encode()
        if not isinstance(value, PATH_TYPES):
            raise ValueError(f"{name} must be a path or a NumPy array, not {type(value).__name__}")
        return encoded(name, value)

    samples = []
    for k, item in enumerate(items):
        image, mask = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
        path = name_of(f"images[{k}]", image, False)
        if isinstance(image, np.ma.MaskedArray):
            if mask is not None:
                raise ValueError(f"images[{k}] is a masked array, so it can have no other mask")
            mask = ~np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)
        samples.append((path, b"" if mask is None else name_of(f"masks[{k}]", mask, True)))
    return samples, arrays
