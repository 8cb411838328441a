"""Prints the peers' seconds for a tile. The arguments are a slide and the number of matrices."""

import sys
import time

import mahotas
import numpy as np
import openslide

TILE = 256


def peer_seconds(path: str, tiles: int, matrices: int) -> float:
    """A tile's time in openslide-python and mahotas, with no time for colour conversions."""
    slide, start = openslide.OpenSlide(path), time.perf_counter()
    across = slide.dimensions[0] // TILE
    counts = np.zeros((16, 16), np.int32)
    for k in range(tiles):
        region = slide.read_region((k % across * TILE, k // across * TILE), 0, (TILE, TILE))
        planes = [np.asarray(band) // 16 for band in region.convert("RGB").split()]
        for matrix in range(matrices):
            pooled = np.zeros_like(counts)
            for direction in range(4):
                pooled += mahotas.features.texture.cooccurence(
                    planes[matrix % 3], direction, counts, symmetric=True
                )
            mahotas.features.texture.haralick_features([pooled])
    return (time.perf_counter() - start) / tiles


if __name__ == "__main__":
    print(peer_seconds(sys.argv[1], 8, int(sys.argv[2])))
