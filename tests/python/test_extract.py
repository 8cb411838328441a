from pathlib import Path

import chromatex
import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

FEW = {"features": "haralick", "spaces": "rgb", "distances": 1}
JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture
def stored(command):
    """The command's values and names."""

    def extract(data, options):
        words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        command("extract", data, "--out", "out", *words)
        with h5py.File("out/features.h5") as store:
            done = store["done"][:] == 1
            return store["features"][:][done], store["names"].asstr()[:].tolist()

    return extract


def assert_same_bits(ours, theirs):
    assert ours.dtype == np.float32
    assert_array_equal(ours.view(np.uint32), theirs.view(np.uint32))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"job": JOBS / "porebski.ini"},
        {"features": "lbp,neutrosophic", "resize": 32, "segments": 2},
        FEW | {"shrink": 32, "crop": 30, "tile": 15},
        FEW | {"bands": "3,1,2,2", "range": "20,200"},
    ],
)
def test_values_equal_those_of_the_command(options, stored, folder, paths, arrays):
    values, names = stored(folder, options)
    assert chromatex.feature_names(**options) == names
    assert_same_bits(chromatex.extract(paths, **options), values)
    assert_same_bits(chromatex.extract(np.stack(arrays), threads=3, **options), values)
    assert_same_bits(chromatex.extract(arrays[0], **options), values[: len(values) // len(paths)])


def test_any_strides_serve(arrays):
    image = arrays[0]
    views = [image[::-1, ::2], image[..., ::-1], np.asfortranarray(image), image[..., 1].T]
    views += [np.broadcast_to(image[:1], (9, 40, 3)), image[3:30, 5:20, :1]]
    for number, view in enumerate(views):
        Image.fromarray(view.squeeze().copy()).save(f"{number}.png")
    files = [f"{number}.png" for number in range(len(views))]
    assert_same_bits(chromatex.extract(views, **FEW), chromatex.extract(files, **FEW))


def test_sixteen_bits_follow_the_rules_of_files(arrays):
    deep = arrays[0].astype(np.uint16) * 16 + 3
    tifffile.imwrite("deep.tif", deep, photometric="rgb")
    values = chromatex.extract(["deep.tif", deep, deep.astype(">u2")], bit_depth=12, **FEW)
    assert_same_bits(values[1:], values[[0, 0]])
    with pytest.raises(ValueError, match="--bit-depth 12"):
        chromatex.extract(deep)


@pytest.mark.parametrize("options", [{}, {"mask_value": 2}, {"tile": 10}])
def test_masks_equal_those_of_a_manifest(options, stored, paths, arrays):
    mask = np.zeros((40, 40), np.uint8)
    mask[3:25] = 2
    mask[:, :12] = 1
    Image.fromarray(mask).save("m.png")
    Path("list.csv").write_text(f"path,mask\n{paths[0]},m.png\n")
    options = FEW | options
    values, _ = stored("list.csv", options)
    for image in paths[0], arrays[0]:
        for given in "m.png", mask, mask.astype(int), mask.astype(float):
            assert_same_bits(chromatex.extract(image, given, **options), values)
    if "mask_value" not in options:
        hidden = np.ma.array(arrays[0], mask=np.dstack([mask == 0] * 3))
        both = chromatex.extract([(arrays[0], mask > 0), hidden], **options)
        assert_same_bits(both, np.vstack([values, values]))


def test_rows_say_what_was_skipped(arrays, capfd):
    images = ["absent.png", arrays[0], arrays[1][:9], arrays[2][:20]]
    values, rows = chromatex.extract(images, tile=20, skip_bad=True, return_rows=True, **FEW)
    assert rows["image"].tolist() == [1, 1, 1, 1, 3, 3]
    assert rows[5].tolist() == (3, 20, 0, 20, 20)
    assert_same_bits(values[5:], chromatex.extract(arrays[2][:20, 20:], **FEW))
    assert "skipped absent.png" in capfd.readouterr().err


def test_a_slide_is_read_by_tiles(arrays):
    pixels = np.tile(arrays[0], (8, 8, 1))
    with tifffile.TiffWriter("slide.tif") as file:
        file.write(pixels, tile=(64, 64), metadata=None)
        file.write(pixels[::2, ::2], tile=(64, 64), subfiletype=1, metadata=None)
    values = chromatex.extract("slide.tif", tile=80, level=1, tissue=False, **FEW)
    assert_same_bits(values, chromatex.extract(pixels[::2, ::2], tile=80, **FEW))


GREY = np.zeros((20, 20), np.uint8)


@pytest.mark.parametrize(
    "images, options, message",
    [
        ([], {}, "no image"),
        (None, {}, "NoneType"),
        ([GREY, [[1, 2]]], {}, r"images\[1\] must be a path or a NumPy array"),
        ([GREY / 2], {}, "float64"),
        ([GREY[0]], {}, r"shape \(20,\)"),
        ([GREY[:0]], {}, r"shape \(0, 20\)"),
        (np.zeros((9, 9, 4), np.uint8), {}, "RGBA"),
        (np.broadcast_to(GREY[0, 0], (10**6, 10**6)), {}, "more than the limit"),
        (GREY[:1, :1], {}, r"images\[0\]"),
        ([GREY, GREY[:1, :1]], {}, r"1 bad image:\n  images\[1\]"),
        (b"\xff.png", {}, "No such file"),
        ("a\0b", {}, "null"),
        (".", {}, "not a file"),
        ([GREY], {"masks": [GREY, GREY]}, "1 images, but 2 masks"),
        ([GREY], {"masks": [GREY[:5] + 1]}, r"its mask masks\[0\]"),
        ([GREY], {"masks": [GREY + 0.5]}, "whole numbers"),
        ([GREY], {"masks": [GREY]}, r"images\[0\]"),
        ([GREY], {"masks": [GREY + 1], "features": "neutrosophic"}, "cannot honour a mask"),
        ([GREY], {"levels": 1000}, "--levels 1000: it must be a whole number from 2 to 256"),
        ([GREY], {"levles": 8}, "unknown option --levles.*levels"),
        ([GREY], {"levels": object()}, "levels must be"),
        ([GREY], {"skip_bad": "maybe"}, "--skip-bad maybe"),
        ([GREY], {"folds": 5}, "--folds does not apply"),
        ([GREY] * 99, {"memory": "1M"}, "memory|limit"),
    ],
)
def test_bad_input_is_named(images, options, message):
    with pytest.raises(ValueError, match=message):
        chromatex.extract(images, **options)
