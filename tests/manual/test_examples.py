"""Runs the commands and the Python of each page in order, as a reader would."""

import csv
import os
import re
import subprocess

import pytest
from pages import PAGES, ROOT, examples_of, name_of

# These install or build, or need Slurm, which tests/slurm covers.
NOT_RUN = ("./dev ", "sudo ", "git ", "conda ", "pip ", "cmake ", "srun ", "slurm/submit-sweep ")
# tests/python runs this page.
RUN_ELSEWHERE = ROOT / "docs/python.md"


def run(line):
    ended = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
    assert ended.returncode == 0, f"{line}\n{ended.stderr}"
    return ended.stdout


def for_this_machine(line):
    """A launcher starts two ranks, and the command of a batch job runs directly."""
    line = re.sub(r"^mpirun -np \d+", os.environ.get("MPIEXEC", "mpirun") + " -np 2", line)
    return re.sub(r"^sbatch .*job\.sbatch", "chromatex", line)


def follow(page):
    """Gives the variables that the page's Python leaves."""
    variables = {}
    for language, code in examples_of(page):
        if language == "python":
            if "import chromatex" in code:
                pytest.importorskip("chromatex", reason="this build has no Python package")
            exec(compile(code, name_of(page), "exec"), variables)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if not line.startswith(NOT_RUN):
                    run(for_this_machine(line))
        else:
            assert not re.search(r"^chromatex ", code, re.M), "a command needs an sh block"
    return variables


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples_of(page) and page != RUN_ELSEWHERE], ids=name_of
)
def test_every_example_runs(page, among_inputs):
    follow(page)


def test_the_model_in_numpy_agrees_with_predict(among_inputs):
    variables = follow(ROOT / "docs/formats.md")
    printed = run(f"chromatex predict results/model.h5 photos/{variables['path']} --probabilities")
    (row,) = csv.DictReader(printed.splitlines())
    expected = [float(row[f"p:{label}"]) for label in variables["classes"]]
    assert list(variables["probabilities"]) == pytest.approx(expected, rel=1e-3)
