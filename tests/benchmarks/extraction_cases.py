"""Files to the store, for each feature family."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mahotas
import numpy as np
from harness import SHARED, duration, heading, job, least, micro, ratio, row, targets, timed
from inputs import flat_folder, images_in, pixels
from PIL import Image
from scipy.ndimage import uniform_filter
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans

KINDS = ["VisTex 128", "texture 64", "smooth 128", "noise 128", "Corel 384x256", "photo 4000x3000"]


def per_image(folder: Path, options: str) -> list[float]:
    def seconds(target: str) -> float:
        timing = job("extract", folder, f"{options} --simd {target}")
        return timing["extract"] / timing["extracted"]

    return [least(partial(seconds, target)) for target in targets()]


def both(peer: float, ours: list[float]) -> str:
    return " / ".join(ratio(peer, seconds) for seconds in ours)


def sample_of(folder: Path) -> list[np.ndarray]:
    files = images_in(folder)
    return [pixels(path) for path in files[:: max(2, len(files) // 4)]]


def mahotas_matrix(image: np.ndarray, levels: int) -> None:
    plane = (image[..., 1].astype(np.int32) * levels // 256).astype(np.uint8)
    counts = np.zeros((levels, levels), np.int32)
    pooled = np.zeros_like(counts)
    for direction in range(4):
        pooled += mahotas.features.texture.cooccurence(plane, direction, counts, symmetric=True)
    mahotas.features.texture.haralick_features([pooled])


def haralick() -> None:
    sets = " / ".join(targets())
    heading(
        "Haralick features: 28 spaces, one distance",
        *("Images", "Levels", f"Ours, {sets}", "Plain counting", "Ratio", "mahotas", "Ratio"),
    )
    for kind in KINDS:
        folder = flat_folder(kind)
        wide = {"VisTex 128": (8, 16, 32, 64, 128, 256), "noise 128": (16, 64, 256)}
        for levels in wide.get(kind, (16,) if "photo" in kind else (16, 256)):
            ours = per_image(folder, f"--features haralick --distances 1 --levels {levels}")
            plain = micro("haralick_bench", f"^folder/n{levels}/plain", folder)[0]["per_image"]
            times = [timed(partial(mahotas_matrix, image, levels)) for image in sample_of(folder)]
            peer = 168 * float(np.mean(times))
            shown = " / ".join(map(duration, ours))
            baselines = (duration(plain), both(plain, ours), duration(peer), both(peer, ours))
            row(kind, levels, shown, *baselines)


def gradients() -> None:
    if not (SHARED / "reference").exists():
        return
    sys.path.insert(0, str(SHARED / "reference"))
    reference = importlib.import_module("gradients")

    def reference_time(files: list[Path]) -> float:
        sample = files[:: max(2, len(files) // 8)]
        return timed(lambda: [reference.extract(pixels(path)) for path in sample]) / len(sample)

    heading("Gradient moments", "Images", "Ours, " + " / ".join(targets()), "NumPy", "Ratio")
    for kind in ["texture 64", "VisTex 128", "Corel 384x256"]:
        ours = per_image(flat_folder(kind), "--features gradients")
        peer = reference_time(images_in(flat_folder(kind)))
        row(kind, " / ".join(map(duration, ours)), duration(peer), both(peer, ours))


def patterns() -> None:
    def one_histogram(image: np.ndarray) -> float:
        plane = np.ascontiguousarray(image[..., 1])
        codes = partial(local_binary_pattern, plane, 8, 2, "nri_uniform")
        return min(
            timed(lambda: np.bincount(codes().astype(np.uint8).ravel())),
            timed(lambda: mahotas.features.lbp(plane, 2, 8)),
        )

    heading(
        "Local binary patterns: 18 histograms",
        *("Images", "Ours, " + " / ".join(targets()), "Best of scikit-image and mahotas", "Ratio"),
    )
    for kind in KINDS:
        ours = per_image(flat_folder(kind), "--features lbp")
        peer = 18 * one_histogram(sample_of(flat_folder(kind))[0])
        row(kind, " / ".join(map(duration, ours)), duration(peer), both(peer, ours))


def filters_and_clusters(image: np.ndarray) -> None:
    """Only the 62 mean filters and the k-means that the method needs."""
    values = image.astype(np.float32)
    for _ in range(62):
        smooth = uniform_filter(values, (5, 5, 1), mode="nearest")
    KMeans(5, n_init=1, max_iter=30, random_state=0).fit(smooth.reshape(-1, 3))


def resized_time(work: Callable[[np.ndarray], object], files: list[Path]) -> float:
    def read(path: Path) -> np.ndarray:
        return np.asarray(Image.open(path).resize((256, 256), Image.Resampling.BOX))

    sample = files[:: max(2, len(files) // 4)]
    return timed(lambda: [work(read(path)) for path in sample]) / len(sample)


def neutrosophic() -> None:
    sys.path.append(str(SHARED / "reference"))
    has_numpy_version = (SHARED / "reference").exists()
    heading(
        "Neutrosophic features",
        *("Images", "Ours, " + " / ".join(targets())),
        *("SciPy filters and scikit-learn k-means", "Ratio", "NumPy", "Ratio"),
    )
    for kind in ("Corel 384x256", "smooth 128", "noise 128", "photo 4000x3000"):
        ours = per_image(flat_folder(kind), "--features neutrosophic")
        files = images_in(flat_folder(kind))
        peer = resized_time(filters_and_clusters, files)
        cells = [" / ".join(map(duration, ours)), duration(peer), both(peer, ours), "", ""]
        if has_numpy_version:
            plain = resized_time(importlib.import_module("neutrosophic").extract, files)
            cells[3:] = duration(plain), both(plain, ours)
        row(kind, *cells)
