"""Reads the pages of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = r"^```(?P<language>\w*)\n(?P<code>.*?)^```$"


def name_of(page):
    return str(page.relative_to(ROOT))


def prose_of(page):
    return re.sub(FENCED, "", page.read_text(), flags=re.S | re.M)


def examples_of(page):
    """The (language, code) of each block, and of each whole command in the text, in order."""
    in_text = r"`(?P<command>chromatex [a-z]+ [^`\n]*--out [a-z][^`\n]*)`"
    return [
        ("sh", found["command"]) if found["command"] else (found["language"], found["code"])
        for found in re.finditer(f"{FENCED}|{in_text}", page.read_text(), re.S | re.M)
    ]


def named_tables():
    """The CSV files that the pages show after their names, as (name, text)."""
    pattern = r"`([\w-]+\.csv)`:\n\n```csv\n(.*?)```"
    return [table for page in PAGES for table in re.findall(pattern, page.read_text(), re.S)]
