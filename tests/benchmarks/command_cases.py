"""Whole commands, and how they grow with images, rows and ranks."""

import os
import shutil
import subprocess
from functools import partial
from operator import itemgetter
from pathlib import Path

import h5py
import numpy as np
from harness import (
    ONE_CORE,
    OUT,
    PROGRAMS,
    ROOT,
    SCRATCH,
    TWO_CORES,
    duration,
    heading,
    job,
    least,
    micro,
    ranks,
    ratio,
    result,
    row,
    run,
    targets,
    timed,
)
from inputs import digit_table, images_in, mostly_training, public, textures, waves
from PIL import Image


def megabytes(timing: dict[str, float]) -> str:
    return f"{timing['leader_peak_bytes'] / 1e6:,.0f} MB"


def jobs() -> None:
    heading("Whole jobs on two cores", "Job", "Rate", "Time", "Saving work", "Run again")
    first, second = f"--job {ROOT}/jobs/porebski.ini", f"--job {ROOT}/jobs/rashno.ini"
    unlabelled = "--metric pca --expand 10 --search none --protocol paper"
    for command, name, options in [
        ("classify", "outex", f"{first} --illuminant a"),
        ("classify", "vistex", first),
        ("retrieve", "corel", second),
        ("retrieve", "corel", f"{second} --protocol honest"),
        ("retrieve", "corel", f"{second} --segments 1 --transform no"),
        ("retrieve", "corel", unlabelled),
        ("sweep", "outex", f"--job {ROOT}/jobs/sweep-spaces.ini --illuminant a"),
    ]:
        timing = job(command, public(name), options, TWO_CORES)
        runs = result().get("runs") or {"best cell": result()["cells"][0]}
        rates = [
            f"{key} {run.get('accuracy', run.get('precision')):.2%}" for key, run in runs.items()
        ]
        again = job(command, public(name), options, TWO_CORES, keep="all")["wall"]
        shown = f"`{command} {name} {options}".replace(f"{ROOT}/", "").strip() + "`"
        saving = f"{timing['saving'] / timing['wall']:.1%}"
        row(shown, ", ".join(rates), duration(timing["wall"]), saving, duration(again))


def defaults() -> None:
    columns = ("Rate", "Compact model", "Altered, at worst", "Calibration error", "Unfamiliar")
    heading("The defaults on two cores", "Job", *columns, "Time")
    names = ("outex", "vistex", "leaves", "ucmerced", "corel")
    for command, name in [*(("classify", name) for name in names), ("retrieve", "corel")]:
        wall = job(command, public(name), "", TWO_CORES)["wall"]
        found = result()
        key = "accuracy" if command == "classify" else "precision"
        rates = (found[key], found["runs"]["sfs"][key], min(found["robustness"].values()))
        cells = [f"{rate:.2%}" for rate in rates] + ["", ""]
        if command == "classify":
            cells[3:] = f"{found['calibration_error']:.3f}", f"{found['unfamiliar']:.1%}"
        row(f"`{command} {name}`", *cells, duration(wall))


def lookups() -> None:
    heading(
        "Saved models",
        "Command",
        "Model",
        "One image, from process start",
        "Each of 4,080, " + " / ".join(targets()),
    )
    data = public("outex")
    files = images_in(data)
    many = SCRATCH / "many"
    many.mkdir()
    for copy in range(4080 // len(files)):
        for number, path in enumerate(files):
            (many / f"{copy}-{number}.png").symlink_to(path)
    for command, training, options in [
        ("predict", "classify", "--search none"),
        ("predict", "classify", "--search sfs"),
        ("query", "retrieve", "--search none"),
    ]:
        job(training, data, f"{options} --robustness 0", TWO_CORES, keep="features")
        one = least(partial(run, [command, OUT / "model.h5", files[0]]))
        each = [
            run([command, OUT / "model.h5", many, "--simd", target]) / 4080 for target in targets()
        ]
        size = result()["runs"][result()["chosen"]]["size"]
        row(command, f"{size:,} features", duration(one), " / ".join(map(duration, each)))

    heading("Other commands", "Command", "Ours", "Peer", "Peer's time", "Ratio")
    values = h5py.File(OUT / "features.h5")["features"][:]
    ours = least(partial(run, ["export", OUT]))
    peer = timed(partial(np.savetxt, "/dev/null", values, "%.9g", ","))
    name = f"export, {len(values):,} x {values.shape[1]:,}"
    row(name, duration(ours), "numpy.savetxt", duration(peer), ratio(peer, ours))
    photo = images_in(public("corel"))[0]
    for words in (["segment", photo, "--out", SCRATCH / "s.png"], ["status", OUT]):
        row(words[0], duration(least(partial(run, words))), "", "", "")
    manifest = micro("input_bench", "million")[0]["real_time"] / 1e3
    row("Reading a manifest of a million rows", duration(manifest), "", "", "")


def large_images() -> None:
    heading(
        "Tiles and masks, default features", "Input", "Each tile", "Against small files", "Memory"
    )
    whole = waves(1, 10_000, 10_000, 12)
    small, huge = SCRATCH / "small", SCRATCH / "huge"
    small.mkdir()
    huge.mkdir()
    Image.fromarray(whole).save(huge / "a.png", compress_level=1)
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    Image.fromarray((np.hypot(x, y) < 1).astype(np.uint8)).save(SCRATCH / "mask.png")
    lines = ["path,mask"]
    for tile in range(0, 78 * 78, 3):
        top, left = 128 * (tile // 78), 128 * (tile % 78)
        Image.fromarray(whole[top : top + 128, left : left + 128]).save(small / f"{tile}.png")
        lines.append(f"small/{tile}.png,mask.png")
    (SCRATCH / "masked.csv").write_text("\n".join(lines))
    cases = [
        ("128x128 files", small, "", len(lines) - 1, ONE_CORE),
        ("The same with a mask file each", SCRATCH / "masked.csv", "", len(lines) - 1, ONE_CORE),
        ("10,000 x 10,000 in 128-pixel tiles", huge, "--tile 128", 78 * 78, ONE_CORE),
        ("The same on two ranks", huge, "--tile 128", 78 * 78, ranks(2)),
    ]
    # In turns, so that a slow spell of the machine hits all alike.
    rounds = [
        [job("extract", data, options, launcher) for _, data, options, _, launcher in cases]
        for _ in range(2)
    ]
    plain = 0.0
    for (name, _, _, tiles, _), timings in zip(cases, zip(*rounds, strict=True), strict=True):
        timing = min(timings, key=itemgetter("extract"))
        each = timing["extract"] / tiles
        plain = plain or each
        row(name, duration(each), f"{each / plain - 1:+.0%}", megabytes(timing))

    constant = SCRATCH / "constant"
    constant.mkdir()
    Image.new("RGB", (16_384, 16_384), (200, 40, 90)).save(constant / "a.png", compress_level=1)
    timing = job("extract", constant, "", TWO_CORES)
    with h5py.File(OUT / "features.h5") as store:
        sure = [name.endswith(("/energy", "/b57")) for name in store["names"].asstr()]
        exact = bool((store["features"][0][sure] == 1).all())
    row(
        f"Constant, 16,384 x 16,384; exact: {exact}",
        duration(timing["extract"]),
        "",
        megabytes(timing),
    )


def growth() -> None:
    def seconds(data: Path, launcher: list[str]) -> float:
        return least(lambda: job("extract", data, "", launcher)["extract"])

    heading(
        "Extraction of 64x64 tiles, default features",
        "Images",
        "One core",
        "Growth",
        "Two ranks",
        "Ratio",
    )
    before = 0.0
    for images in (10, 100, 1000, 10_000):
        data = textures(10, images, 64)
        one, two = (seconds(data, launcher) for launcher in (ONE_CORE, ranks(2)))
        row(
            f"{10 * images:,}",
            duration(one),
            f"{one / before:.1f}" if before else "",
            duration(two),
            ratio(one, two),
        )
        before = one
    shutil.rmtree(data)


def many_tiles() -> None:
    heading("The default job on 27,000 tiles, on one core", "Program", "Processor time", "Accuracy")
    manifest = mostly_training(2700)
    for name, program in PROGRAMS.items():
        shutil.rmtree(OUT, ignore_errors=True)
        before = sum(os.times()[2:4])
        command = [*ONE_CORE, program, "classify", str(manifest), "--out", str(OUT)]
        subprocess.run(command, capture_output=True, check=True)
        row(name, duration(sum(os.times()[2:4]) - before), f"{result()['accuracy']:.2%}")


def wide_table() -> None:
    heading(
        "SFS, 50 of 20,000 columns on 20,000 training rows",
        "Ranks",
        "Select",
        "Ratio",
        "Memory of rank 0",
    )
    table = digit_table(20_100, 20_000, 20_000 / 20_100)
    reading = job("extract", table, "--table", TWO_CORES)["wall"]
    options = "--table --search sfs --shrinkage 0.03 --neighbours 1 --threads 1"
    alone = 0.0
    for count in (1, 2):
        runs = (job("classify", table, options, ranks(count), keep="features") for _ in range(2))
        timing = min(runs, key=itemgetter("select"))
        alone = alone or timing["select"]
        row(count, duration(timing["select"]), ratio(alone, timing["select"]), megabytes(timing))
    print(f"\nReading the CSV into the store took {duration(reading)}.")
    table.unlink()
