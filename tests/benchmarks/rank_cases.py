"""What limits a job on many ranks: measured on up to 16, then projected."""

from harness import duration, heading, job, ranks, row
from inputs import mostly_training

IMAGES = 10_000
SCALE = 1_000_000 / IMAGES
MESSAGE_SECONDS = 5e-6
BYTES_A_SECOND = 1e9  # into rank 0, and from it to the disk

# For each stage: the power of the image count by which its shared work grows, and the most ranks
# that it can use. A model is fitted by one rank; validation has five folds of one full model.
STAGES = {
    "check": (1, IMAGES * SCALE),
    "arrange": (1, IMAGES * SCALE),
    "extract": (1, IMAGES * SCALE),
    "design": (1, 1),
    "select": (1, 5430),
    "select_in_folds": (1, 5430),
    "report": (1, 1),
}


def many_ranks() -> None:
    data = mostly_training(IMAGES // 10)
    counts = (1, 2, 4, 8, 16)
    runs = {n: job("classify", data, "--threads 1", ranks(n))["stages"] for n in counts}
    heading(
        f"Stages of the default job on {IMAGES:,} tiles: serial time, messages and MB at rank 0",
        *("Stage", "One rank", "Serial share", *(f"{n} ranks" for n in counts[1:])),
    )
    for stage in [*list(STAGES)[:-1], "validate", "test", "report"]:
        alone = runs[1][stage]
        cells = [
            f"{duration(cost['serial_seconds'])}, {cost['messages']:,}, {cost['bytes'] / 1e6:.1f}"
            for cost in (runs[n][stage] for n in counts[1:])
        ]
        share = f"{alone['serial_seconds'] / alone['seconds']:.1%}"
        row(stage, duration(alone["seconds"]), share, *cells)

    heading("Projection to a million tiles", "Stage", "1 rank", "64 ranks", "512 ranks")
    for stage, (power, most) in STAGES.items():
        alone, many = runs[1][stage], runs[16][stage]
        shared = (alone["seconds"] - alone["serial_seconds"]) * SCALE**power
        # Tasks multiply with the images; a search's rounds do not.
        messages = many["messages"] * (1 if "select" in stage else SCALE)
        serial = many["serial_seconds"] * SCALE + messages * MESSAGE_SECONDS
        serial += many["bytes"] * SCALE / BYTES_A_SECOND
        projected = [duration(serial + shared / min(n, most)) for n in (64, 512)]
        row(stage, duration(alone["seconds"] * SCALE), *projected)
