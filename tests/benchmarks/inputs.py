"""Images and tables for the benchmarks. The public sets are used where they are present."""

import shutil
from functools import cache
from pathlib import Path

import h5py
import numpy as np
from harness import OUT, SCRATCH, SHARED, TWO_CORES, job, run
from PIL import Image

Image.MAX_IMAGE_PIXELS = None


@cache
def textures(classes: int, images: int, side: int) -> Path:
    folder = SCRATCH / f"textures-{classes}-{images}-{side}"
    sizes = ["--classes", classes, "--images", images, "--side", side]
    run(["demo", "--images-only", "--out", folder, "--seed", 7, *sizes], TWO_CORES)
    return folder / "textures"


def public(name: str) -> Path:
    """OuTex, VisTex or Corel, or else generated images of the same number and about the size."""
    manifest = SHARED / "data" / name / "manifest.csv"
    if manifest.exists():
        return manifest
    print(f"\n{name} is missing; generated images stand in for it.\n")
    return textures(*{"outex": (68, 20, 128), "vistex": (54, 16, 128)}.get(name, (10, 100, 256)))


def images_in(data: Path) -> list[Path]:
    folder = data if data.is_dir() else data.parent
    return sorted(path for path in folder.rglob("*") if path.suffix in (".png", ".jpg"))


@cache
def mostly_training(images: int) -> Path:
    """Ten classes of 64x64 tiles, four fifths of them training rows."""
    lines = [
        f"{path},{path.parent.name},{'test' if number % 5 == 0 else 'train'}"
        for number, path in enumerate(images_in(textures(10, images, 64)))
    ]
    manifest = SCRATCH / f"tiles-{images}.csv"
    manifest.write_text("\n".join(["path,label,split", *lines]))
    return manifest


def pixels(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def waves(seed: int, width: int, height: int, grain: int) -> np.ndarray:
    """Smooth fields of colour, under noise of the given amplitude."""
    random = np.random.default_rng(seed)
    coarse = random.integers(30, 226, (3 + height // 200, 3 + width // 200, 3), np.uint8)
    smooth = np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))
    noise = random.integers(-grain, grain + 1, (height, width, 1), np.int16)
    return (smooth + noise).clip(0, 255).astype(np.uint8)


@cache
def flat_folder(kind: str) -> Path:
    """Images of one kind, side by side in a folder."""
    folder = SCRATCH / kind.replace(" ", "-")
    folder.mkdir()
    copied = {
        "VisTex 128": lambda: public("vistex"),
        "Corel 384x256": lambda: public("corel"),
        "texture 64": lambda: textures(10, 200, 64),
    }
    if kind in copied:
        for number, path in enumerate(images_in(copied[kind]())[:: 5 if "Corel" in kind else 1]):
            shutil.copy(path, folder / f"{number:05}{path.suffix}")
    elif kind == "photo 4000x3000":
        for seed in range(2):
            Image.fromarray(waves(seed, 4000, 3000, 12)).save(folder / f"{seed}.jpg", quality=92)
    else:
        for seed in range(300):
            noise = np.random.default_rng(seed).integers(0, 256, (128, 128, 3), np.uint8)
            image = noise if kind == "noise 128" else waves(seed, 128, 128, 0)
            Image.fromarray(image).save(folder / f"{seed}.png")
    return folder


def stored(data: Path, options: str) -> tuple[np.ndarray, np.ndarray]:
    """Extracts into the job folder; gives the training rows and their labels."""
    job("extract", data, options, TWO_CORES)
    with h5py.File(OUT / "features.h5") as store:
        splits = store["splits"].asstr()[:]
        train = splits == "train" if splits[0] else np.arange(len(splits)) % 2 == 0
        labels = np.unique(store["labels"].asstr()[:], return_inverse=True)[1]
        return store["features"][:][train].astype(np.float64), labels[train]


def digit_table(rows: int, columns: int, train_share: float) -> Path:
    """Ten classes, which shift each one-digit column a little. Written as bytes, for speed."""
    path = SCRATCH / f"table-{rows}-{columns}.csv"
    random = np.random.default_rng(1)
    shifts = random.integers(0, 2, (10, columns), np.uint8)
    line = np.full(2 * columns, ord(","), np.uint8)
    with path.open("wb") as file:
        file.write(("label,split," + ",".join(f"f{c}" for c in range(columns)) + "\n").encode())
        for number in range(rows):
            line[1::2] = ord("0") + random.integers(0, 9, columns, np.uint8) + shifts[number % 10]
            side = "train" if number < train_share * rows else "test"
            file.write(f"c{number % 10},{side}".encode() + line.tobytes() + b"\n")
    return path
