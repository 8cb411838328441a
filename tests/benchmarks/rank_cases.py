"""The default job on many tiles and many ranks. Cases that are named together share their runs.

CHROMATEX_BENCH_TILES sets the number of tiles, and CHROMATEX_KILLS the number of kills.
"""

import hashlib
import math
import os
import subprocess
from functools import cache
from typing import Any

from harness import BUILD, OUT, TWO_CORES, duration, heading, job, ranks, row
from inputs import mostly_training, textures

TILES = int(os.environ.get("CHROMATEX_BENCH_TILES", 27_000))
MESSAGE_SECONDS = 5e-6
BYTES_A_SECOND = 1e9

# In these stages, the landmarks or one batch of tiles bound what the ranks cannot share.
BOUNDED = ("extract", "validate", "test")

Timing = dict[str, Any]


@cache
def default_job(tiles: int, count: int, memory: str = "") -> Timing:
    """On `count` ranks of one thread. "bytes" is a hash of its result and its model."""
    options = "--threads 1" + (f" --memory {memory}" if memory else "")
    timing = job("classify", mostly_training(tiles // 10), options, ranks(count))
    written = b"".join((OUT / name).read_bytes() for name in ("result.json", "model.h5"))
    return {**timing, "bytes": hashlib.sha256(written).hexdigest()[:8]}


def show_runs(title: str, runs: list[tuple[int, int, str]]) -> list[float]:
    """Prints a table of default jobs, and gives their seconds."""
    columns = ("Tiles", "Ranks", "--memory", "Time", "Forecast", "Largest rank", "Hash of results")
    heading(title, *columns)
    seconds = []
    for tiles, count, memory in runs:
        timing = default_job(tiles, count, memory)
        seconds.append(timing["wall"])
        times = duration(timing["wall"]), duration(timing["forecast"])
        peak = f"{max(timing['peak_bytes']) / 1e6:,.0f} MB"
        row(f"{tiles:,}", count, memory, *times, peak, timing["bytes"])
    return seconds


def budget() -> None:
    runs = [(TILES, 1, ""), (TILES, 1, "1G"), (TILES, 2, "")]
    free, limited, two = show_runs("A memory budget, and a second rank", runs)
    print(f"\nIn 1G it takes {limited / free:.2f} times as long.", end=" ")
    print(f"Two ranks are {free / two:.2f} times as fast as one.")


def ten_times() -> None:
    small, large = show_runs("Ten times the tiles", [(TILES, 2, ""), (10 * TILES, 2, "2G")])
    print(f"\nIt takes {large / small:.1f} times as long.")


def many_ranks() -> None:
    alone, many = default_job(TILES, 1, ""), default_job(TILES, 16, "")
    heading(
        f"Processor time on {TILES:,} tiles",
        *("Stage", "One rank", "Mean of 16", "Busiest of 16", "Only on rank 0"),
    )
    stages = [(name, cost, many["stages"][name]) for name, cost in alone["stages"].items()]
    for name, one, sixteen in [*stages, ("In all", alone, many)]:
        work = sixteen["processor_seconds"]
        cells = one["processor_seconds"][0], sum(work) / 16, max(work), sixteen["serial_seconds"]
        row(name, *map(duration, cells))
    work = many["processor_seconds"]
    print(f"\nThe busiest rank does {16 * max(work) / sum(work):.2f} times the mean.", end=" ")
    share = many["serial_seconds"] / alone["processor_seconds"][0]
    print(f"Work that only rank 0 does is {share:.2%} of the job on one rank.", end=" ")
    print(f"The results are {'the same' if alone['bytes'] == many['bytes'] else 'DIFFERENT'}.")
    project(alone, many, default_job(10 * TILES, 2, "2G"))


def stage_at_a_million(name: str, alone: Timing, many: Timing, large: Timing) -> tuple[float, ...]:
    """A stage's seconds that ranks share, those that they do not, and those of messages on 16."""
    one, sixteen = alone["stages"][name], many["stages"][name]
    work, ten_fold = one["processor_seconds"][0], sum(large["stages"][name]["processor_seconds"])
    total = max(work, work + (ten_fold - work) * (1e6 - TILES) / (9 * TILES))
    if name == "validate":  # It fits a bounded sample of the rows.
        total = max(work, ten_fold)
    # Amdahl's law: the busiest of 16 ranks does unshared + (work - unshared) / 16.
    unshared = max(0, 16 * max(sixteen["processor_seconds"]) - work) / 15
    growth = 1 if name in BOUNDED else total / work
    messages = sixteen["messages"] * MESSAGE_SECONDS + sixteen["bytes"] / BYTES_A_SECOND
    unshared = min(total, unshared * growth)
    return total - unshared, unshared, messages * (total / work if name == "extract" else growth)


def project(alone: Timing, many: Timing, large: Timing) -> None:
    stages = {name: stage_at_a_million(name, alone, many, large) for name in alone["stages"]}
    shared, unshared, messages = map(sum, zip(*stages.values(), strict=True))
    small, slide = (
        job("extract", textures(10, 20, side))["stages"]["extract"]["processor_seconds"][0]
        for side in (64, 256)
    )
    heading("Projection to a million tiles, with its efficiency", "Tiles", "1 rank", "64", "512")
    for side, more in ((64, 0), (256, stages["extract"][0] * (slide / small - 1))):
        whole = shared + more + unshared
        cells = []
        for count in (64, 512):
            # A collective call takes as many steps as the logarithm of the rank count.
            seconds = (shared + more) / count + unshared + messages * math.log(count, 16)
            cells.append(f"{duration(seconds)}, {whole / count / seconds:.0%}")
        row(f"{side}x{side}", duration(whole), *cells)
    print(
        "\n**This is a projection, not a measurement.** Each stage's work follows the line through"
        f" {TILES:,} and {10 * TILES:,} tiles, but validation grows no more. The part that ranks"
        " do not share comes from the busiest of 16, and grows with the stage, except in extraction"
        f" and the fits. It comes to {duration(unshared)}. Messages are taken at 5 µs and 1 GB/s,"
        " and the file system is taken to keep up. Larger tiles add only their extraction."
    )


def forecasts() -> None:
    """The tables above have the forecasts of the default job. These jobs are far from it."""
    heading("Forecasts on two cores", "Job", "Forecast", "Time", "Ratio")
    usual = mostly_training(max(10, TILES // 200))
    for name, command, data, options in (
        ("200 classes", "classify", textures(200, max(4, TILES // 3000), 64), ""),
        ("300 selected features", "classify", usual, "--max-features 300"),
        ("Retrieval", "retrieve", usual, ""),
        ("Discriminants", "classify", usual, "--metric lda"),
    ):
        timing = job(command, data, options, TWO_CORES)
        expected, taken = timing["forecast"], timing["total"]
        row(name, duration(expected), duration(taken), f"{expected / taken:.2f}")


def random_kills() -> None:
    kills = os.environ.get("CHROMATEX_KILLS", "200")
    print(f"\n### {kills} random kills, each resumed on a random number of ranks\n", flush=True)
    settings = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
    settings["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"
    subprocess.run(
        [BUILD / "resume_test", "--gtest_brief", "--gtest_filter=*KillsNeverHarmAClassification"],
        env={**os.environ, **settings, "CHROMATEX_KILLS": kills},
        check=True,
    )
