from typing import Any, TypeAlias

from numpy.typing import NDArray

Keywords: TypeAlias = list[tuple[str, bytes]]
# The path and mask of each image, and the arrays that some of those names stand for.
ImageList: TypeAlias = tuple[list[tuple[bytes, bytes]], dict[bytes, NDArray[Any]]]
# The bit depth, the bands, and their ranges.
BandScaling: TypeAlias = tuple[int, list[int], list[tuple[float, float]]]
# The values, the columns' names, the labels and the groups.
Table: TypeAlias = tuple[NDArray[Any], list[bytes], list[int], list[int]]

version: str

class Matrix: ...

class Model:
    def describe(
        self,
    ) -> tuple[bool, list[bytes], list[bytes], list[bytes], list[int], str, float | None]: ...
    def encode(self) -> bytes: ...
    def look_up(
        self,
        file: bytes,
        source: bytes | ImageList | NDArray[Any],
        keywords: Keywords,
        queries: bool,
        tiles: bool,
        /,
    ) -> tuple[list[bytes], bytearray, bytearray, bytearray]: ...

def load(path: bytes, /) -> Model: ...
def feature_names(keywords: Keywords, /) -> list[str]: ...
def extract(
    images: ImageList, keywords: Keywords, scaling: BandScaling | None, /
) -> tuple[Matrix, bytearray]: ...
def fit_scaling(images: ImageList, keywords: Keywords, /) -> BandScaling: ...
def select(table: Table, keywords: Keywords, /) -> tuple[list[tuple[list[int], float]], str]: ...
def fit(table: Table, keywords: Keywords, /) -> tuple[Model, list[int], str]: ...
def run_job(command: str, operands: list[bytes], keywords: Keywords, /) -> list[bytes]: ...
