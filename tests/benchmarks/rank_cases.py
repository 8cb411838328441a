"""What limits a job on many ranks: measured on up to 16, then projected."""

from harness import duration, heading, job, micro, ranks, row
from inputs import mostly_training

IMAGES = 10_000
SCALE = 1_000_000 / IMAGES
MESSAGE_SECONDS = 5e-6
BYTES_A_SECOND = 1e9  # into rank 0, and from it to the disk

COLUMNS = 5430

# Stages that grow as the images do, with the most ranks that each can use.
LINEAR = {
    "check": 1e6,
    "arrange": 1e6,
    "extract": 1e6,
    "design": 1,
    "select": COLUMNS,
    "select_in_folds": COLUMNS,
    "report": 1,
}


def model_steps() -> dict[str, list[float]]:
    """Seconds of each step that fits and scores models of 800,000 rows, from the kernels' rates."""
    pair = micro("learning_bench", "^nearest.*/9/1000")[0]["real_time"] / 1e3 / 1e8
    scatter_row = COLUMNS**2 / micro("learning_bench", "^square_product/1")[0]["flops"]
    five_shrinkages = 5 * 640_000 * 160_000 * pair
    full, compact = 640_000 * scatter_row + five_shrinkages, [five_shrinkages] * 11
    tested = 800_000 * 200_000 * pair
    return {"validate": 5 * [full, *compact], "test": [800_000 * scatter_row + tested, tested]}


def many_ranks() -> None:
    data = mostly_training(IMAGES // 10)
    counts = (1, 2, 4, 8, 16)
    runs = {n: job("classify", data, "--threads 1", ranks(n))["stages"] for n in counts}
    heading(
        f"Stages of the default job on {IMAGES:,} tiles: serial time, messages and MB at rank 0",
        *("Stage", "One rank", "Serial share", *(f"{n} ranks" for n in counts[1:])),
    )
    for stage in [*list(LINEAR)[:-1], "validate", "test", "report"]:
        alone = runs[1][stage]
        cells = [
            f"{duration(cost['serial_seconds'])}, {cost['messages']:,}, {cost['bytes'] / 1e6:.1f}"
            for cost in (runs[n][stage] for n in counts[1:])
        ]
        share = f"{alone['serial_seconds'] / alone['seconds']:.1%}"
        row(stage, duration(alone["seconds"]), share, *cells)

    heading("Projection to a million tiles", "Stage", "1 rank", "64 ranks", "512 ranks")
    for stage, most in LINEAR.items():
        alone, many = runs[1][stage], runs[16][stage]
        shared = (alone["seconds"] - alone["serial_seconds"]) * SCALE
        # Tasks multiply with the images; a search's rounds do not.
        messages = many["messages"] * (1 if "select" in stage else SCALE)
        serial = many["serial_seconds"] * SCALE + messages * MESSAGE_SECONDS
        serial += many["bytes"] * SCALE / BYTES_A_SECOND
        projected = [duration(serial + shared / min(n, most)) for n in (64, 512)]
        row(stage, duration(alone["seconds"] * SCALE), *projected)
    for stage, steps in model_steps().items():
        row(stage, *(duration(max(*steps, sum(steps) / n)) for n in (1, 64, 512)))
