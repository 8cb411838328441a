"""Whole slides, and what their readers cost a run that needs none.

In the environment, SLIDE_SIDE sets the generated slide's side, and SLIDE_PYTHON names an
interpreter that has openslide-python and mahotas.
"""

import io
import os
import shutil
import struct
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import (
    ONE_CORE,
    OUT,
    PROGRAMS,
    SCRATCH,
    duration,
    heading,
    job,
    ranks,
    ratio,
    row,
    run,
    timed,
)
from inputs import waves
from PIL import Image

SIDE = int(os.environ.get("SLIDE_SIDE", "50000"))
TILE = 256
KINDS = 16
# One colour space keeps the store small, and makes the cost of reading stand out.
FEW_FEATURES = "--features haralick --spaces rgb --distances 1 --threads 1"


@cache
def jpeg_tiles() -> list[bytes]:
    """Tiles in the colours of a stain. The first half is smooth, and the second grainy."""
    tiles = []
    for seed in range(KINDS):
        texture = waves(seed, TILE, TILE, 8 if seed < KINDS // 2 else 30)
        stained = texture * np.array([0.3, 0.4, 0.3]) + np.array([170, 60, 140])
        file = io.BytesIO()
        Image.fromarray(stained.astype(np.uint8)).save(file, "JPEG", quality=80, subsampling=2)
        tiles.append(file.getvalue())
    return tiles


def write_slide(path: Path, side: int) -> Path:
    """A pyramidal BigTIFF, all tissue, at 0.5 micrometres a pixel. Its tiles repeat."""
    tiles, long8, rational = jpeg_tiles(), 16, 5
    with path.open("wb") as file:
        file.write(b"II" + struct.pack("<HHHQ", 43, 8, 0, 0))
        link = 8
        for level, length in enumerate(side >> n for n in range(0, 12, 2) if side >> n >= TILE):
            chosen = [tiles[k % KINDS] for k in range((-(-length // TILE)) ** 2)]
            sizes = np.array([len(tile) for tile in chosen], "<u8")
            offsets = file.tell() + np.cumsum(sizes) - sizes
            file.writelines(chosen)
            tables = []
            for table in (offsets, sizes):
                tables.append(file.tell() if len(table) > 1 else int(table[0]))
                file.write(table.astype("<u8").tobytes())
            resolution = 20_000 | (side // length) << 32
            shorts = {258: 8, 259: 7, 262: 6, 277: 3, 296: 3, 322: TILE, 323: TILE}
            tags = {tag: (3, 1, value) for tag, value in shorts.items()}
            tags |= {254: (4, 1, int(level > 0)), 256: (4, 1, length), 257: (4, 1, length)}
            tags |= {282: (rational, 1, resolution), 283: (rational, 1, resolution)}
            tags |= {324: (long8, len(chosen), tables[0]), 325: (long8, len(chosen), tables[1])}
            directory = file.tell()
            file.write(struct.pack("<Q", len(tags)))
            file.writelines(struct.pack("<HHQQ", tag, *tags[tag]) for tag in sorted(tags))
            file.seek(link)
            file.write(struct.pack("<Q", directory))
            link = file.seek(0, os.SEEK_END)
            file.write(bytes(8))
    return path


@cache
def slide_folder(side: int) -> Path:
    folder = SCRATCH / f"slide-{side}"
    folder.mkdir()
    return write_slide(folder / "slide.tif", side).parent


@cache
def loose_tiles(count: int) -> Path:
    """The slide's own tiles as files, in two classes. A trailing number makes each file new."""
    folder = SCRATCH / f"loose-{count}"
    for k in range(count):
        path = folder / ("smooth" if k % KINDS < KINDS // 2 else "grainy") / f"{k}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg_tiles()[k % KINDS] + str(k).encode())
    return folder


def with_peak(launcher: list[str]) -> list[str]:
    """Makes each rank append its peak memory, in kilobytes, to a file."""
    script = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:], close_fds=False);"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
        "print(peak, file=open(sys.argv[1], 'a')); sys.exit(status)"
    )
    (SCRATCH / "peaks").unlink(missing_ok=True)
    return [*launcher, sys.executable, "-c", script, str(SCRATCH / "peaks")]


def peak() -> str:
    return f"{max(map(int, (SCRATCH / 'peaks').read_text().split())) / 1024:,.0f} MB"


def large_slide() -> None:
    count = (SIDE // TILE) ** 2
    heading(
        f"A slide of {SIDE:,} x {SIDE:,} pixels: {count:,} tiles",
        *("Job", "One rank", "Peak", "Two ranks", "Peak", "Speed-up", "Loose tiles", "Cost ratio"),
    )
    slide, loose = slide_folder(SIDE), loose_tiles(count)
    for name, options, side in (
        ("one colour space", FEW_FEATURES, SIDE),
        ("default features, a fifth of the side", "--threads 1", SIDE // 5),
    ):
        times, cells = [], []
        for number in (1, 2):
            tiled, launcher = f"{options} --tile {TILE}", with_peak(ranks(number))
            times.append(job("extract", slide_folder(side), tiled, launcher)["wall"])
            cells += [duration(times[-1]), peak()]
        files = job("extract", loose_tiles((side // TILE) ** 2), options, ranks(1))["wall"]
        row(f"extract, {name}", *cells, ratio(*times), duration(files), ratio(times[0], files))

    job("classify", loose_tiles(KINDS), f"{FEW_FEATURES} --search none")
    times, cells = [], []
    for number in (1, 2):
        mapping = ["predict", OUT / "model.h5", slide, "--maps", SCRATCH / f"maps-{number}"]
        times.append(run([*mapping, "--threads", 1], with_peak(ranks(number))))
        cells += [duration(times[-1]), peak()]
    files = run(["predict", OUT / "model.h5", loose, "--threads", 1], ranks(1))
    row("predict, with maps", *cells, ratio(*times), duration(files), ratio(times[0], files))


def slide_features() -> None:
    side = min(SIDE, 16_384)
    heading(
        "Slide to Haralick features, for a tile of 256 x 256 at one distance",
        *("Colour spaces", "Ours, from process start", "openslide-python with mahotas", "Ratio"),
    )
    for spaces, matrices in (("rgb", 6), ("all", 168)):
        options = f"--features haralick --spaces {spaces} --distances 1 --tile {TILE}"
        ours = job("extract", slide_folder(side), options)["wall"] / (side // TILE) ** 2
        script = [str(Path(__file__).with_name("slide_peer.py")), f"{slide_folder(side)}/slide.tif"]
        python = os.environ.get("SLIDE_PYTHON", sys.executable)
        peer = float(subprocess.check_output([*ONE_CORE, python, *script, str(matrices)]))
        row(spaces, duration(ours), duration(peer), ratio(peer, ours))


def start_up() -> None:
    heading("Start-up: features of one small PNG file", "Program", "Time", "Slide or scene readers")
    folder = SCRATCH / "one-png"
    folder.mkdir()
    Image.fromarray(waves(1, 32, 32, 8)).save(folder / "a.png")

    def extract(program: str, **environment: str) -> str:
        shutil.rmtree(OUT, ignore_errors=True)
        command = [*ONE_CORE, program, "extract", str(folder), "--out", str(OUT)]
        return subprocess.run(
            command + FEW_FEATURES.split(),
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr

    for name, program in PROGRAMS.items():
        log = extract(program, LD_DEBUG="files")
        loaded = [library for library in ("libopenslide", "libgdal") if library in log]
        row(name, duration(timed(partial(extract, program))), ", ".join(loaded) or "not loaded")
