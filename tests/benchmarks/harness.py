"""Runs chromatex and its peers on one core, and prints Markdown tables."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SHARED = ROOT.parent / "shared"
# EARLIER_PROGRAM names another build of chromatex to compare with.
PROGRAMS = {"this": str(BUILD / "chromatex")}
if "EARLIER_PROGRAM" in os.environ:
    PROGRAMS["earlier"] = os.environ["EARLIER_PROGRAM"]
CORES = sorted(os.sched_getaffinity(0))
ONE_CORE = ["taskset", "-c", str(CORES[0])]
TWO_CORES = ["taskset", "-c", ",".join(map(str, CORES[:2]))]
_scratch = tempfile.TemporaryDirectory(prefix="chromatex-bench-")
SCRATCH = Path(_scratch.name)
OUT = SCRATCH / "out"


def ranks(count: int) -> list[str]:
    waits = ["--mca", "mpi_yield_when_idle", "1"] if count > len(CORES) else []
    return ["mpirun", "--oversubscribe", *waits, "-np", str(count)]


def run(arguments: Sequence[Any], launcher: Sequence[str] = ONE_CORE) -> float:
    """Seconds from the start of the process to its end."""
    command = [*launcher, str(BUILD / "chromatex"), *map(str, arguments)]
    start = time.perf_counter()
    ended = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if ended.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}\n{ended.stderr}")
    return time.perf_counter() - start


def job(
    command: str,
    data: Path,
    options: str = "",
    launcher: Sequence[str] = ONE_CORE,
    keep: str = "nothing",
) -> dict[str, Any]:
    """Its timing.json, with "wall". `keep` is "nothing", "features" or "all" of the last job."""
    if keep == "nothing":
        shutil.rmtree(OUT, ignore_errors=True)
    if keep == "features":
        (OUT / "checkpoint.h5").unlink(missing_ok=True)
    wall = run([command, data, "--out", OUT, *options.split()], launcher)
    return {**json.loads((OUT / "timing.json").read_text()), "wall": wall}


def result() -> dict[str, Any]:
    return json.loads((OUT / "result.json").read_text())


def least(measure: Callable[[], float], budget: float = 2) -> float:
    """The least of up to five measurements, while they fit the budget in seconds."""
    start, values = time.perf_counter(), [measure()]
    while len(values) < 5 and time.perf_counter() - start < budget:
        values.append(measure())
    return min(values)


def timed(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return least(once, 1)


def micro(program: str, pattern: str, *arguments: Any) -> list[dict[str, Any]]:
    """The results of a Google Benchmark program."""
    command = [*ONE_CORE, str(BUILD / program), f"--benchmark_filter={pattern}"]
    command += ["--benchmark_format=json", *map(str, arguments)]
    return json.loads(subprocess.check_output(command))["benchmarks"]


@cache
def targets() -> list[str]:
    """The best instruction set, and AVX2 if that is another."""
    version = subprocess.check_output([BUILD / "chromatex", "--version"], text=True)
    names = version.split(": ")[1].strip(")\n").split(", ")
    return [name for name in names if name in (names[0], "avx2")]


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def ratio(peer: float, ours: float) -> str:
    return f"{peer / ours:,.0f}" if peer >= 10 * ours else f"{peer / ours:.2f}"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
