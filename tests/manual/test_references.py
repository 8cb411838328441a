"""The manual's links lead somewhere, and its options are those of the program."""

import os
import re
import subprocess

import pytest
from pages import PAGES, ROOT, name_of, prose_of


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def help_of(*command):
    return subprocess.check_output([os.environ["CHROMATEX"], *command, "--help"], text=True)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_has_its_target(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_options_page_has_every_command_and_option_and_no_other():
    text = prose_of(ROOT / "docs/options.md")
    commands = re.findall(r"^  ([a-z]+) ", help_of(), re.M)
    assert "classify" in commands
    assert [command for command in commands if f"| `{command}" not in text] == []
    offered = set(re.findall(r"^  (--[a-z-]+)", "".join(map(help_of, commands)), re.M))
    assert set(re.findall(r"`(--[a-z-]*[a-z])[ `]", text)) == offered


def test_the_options_page_has_the_defaults_of_the_help():
    lines = prose_of(ROOT / "docs/options.md").splitlines()
    # A default is one word in brackets, which ends an option's one or two lines.
    pattern = r"^  (--[a-z-]+).*(?:\n {8}.*)? \(([\w.,]+)\)$"
    defaults = dict(re.findall(pattern, help_of("sweep"), re.M))
    assert defaults["--criterion"] == "wilks"
    for option, default in defaults.items():
        (row,) = [line for line in lines if re.match(rf"\| `{option}[ `]", line)]
        assert re.match(rf" `?{re.escape(default)}\b", row.split("|")[-2], re.I), option
