"""Whole commands, and how they grow with images, rows and ranks."""

import shutil
from functools import partial
from operator import itemgetter
from pathlib import Path

import h5py
import numpy as np
from harness import (
    ONE_CORE,
    OUT,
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
from inputs import digit_table, flat_folder, images_in, mostly_training, public, textures, waves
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
        ("classify", "outex", ""),
        ("classify", "vistex", ""),
        ("retrieve", "corel", second),
        ("retrieve", "corel", f"{second} --protocol honest"),
        ("retrieve", "corel", f"{second} --segments 1 --transform no"),
        ("retrieve", "corel", ""),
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


def lookups() -> None:
    heading(
        "Saved models",
        "Command",
        "Model",
        "One image, from process start",
        "Each of 20,400, " + " / ".join(targets()),
    )
    data = public("outex")
    files = images_in(data)
    many = SCRATCH / "many"
    many.mkdir()
    for copy in range(20_400 // len(files)):
        for number, path in enumerate(files):
            (many / f"{copy}-{number}.png").symlink_to(path)
    for command, training, options in [
        ("predict", "classify", "--search none"),
        ("predict", "classify", "--search sfs"),
        ("query", "retrieve", "--search none"),
    ]:
        job(training, data, options, TWO_CORES, keep="features")
        one = least(partial(run, [command, OUT / "model.h5", files[0]]))
        each = [
            run([command, OUT / "model.h5", many, "--simd", target]) / 20_400
            for target in targets()
        ]
        size = result()["runs"][result()["chosen"]]["size"]
        row(command, f"{size:,} features", duration(one), " / ".join(map(duration, each)))

    heading("Other commands", "Command", "Ours", "Peer", "Peer's time", "Ratio")
    values = h5py.File(OUT / "features.h5")["features"][:]
    ours = least(partial(run, ["export", OUT]))
    peer = timed(partial(np.savetxt, "/dev/null", values, "%.9g", ","))
    row("export, 1,360 x 5,430", duration(ours), "numpy.savetxt", duration(peer), ratio(peer, ours))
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
        for _ in range(4)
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
        # As many runs at each size; the first ones may find the page cache cold.
        return min(job("extract", data, "", launcher)["extract"] for _ in range(4))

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
    heading(
        "Defaults on 27,000 tiles of 64x64, 80% training",
        "Cores",
        "Extract",
        "Select",
        "Evaluate",
        "In all",
        "Memory",
        "Accuracy",
    )
    manifest = mostly_training(2700)
    for cores, launcher in ((1, ONE_CORE), (2, TWO_CORES)):
        timing = job("classify", manifest, "", launcher)
        stages = [duration(timing[stage]) for stage in ("extract", "select", "evaluate", "wall")]
        row(cores, *stages, megabytes(timing), f"{result()['accuracy']:.2%}")
    plain = micro("haralick_bench", "^folder/n16/plain", flat_folder("VisTex 128"))[0]["per_image"]
    print(f"\nPlain counting of 27,000 tiles of 128x128 would take {duration(27_000 * plain)}.")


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
