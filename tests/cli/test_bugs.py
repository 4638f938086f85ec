"""The bugs that campaigns have found. `./dev bench bugs` runs all of them on each release."""

import csv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUGS = ROOT / "corpus/bugs"
with (BUGS / "index.csv").open() as file:
    INDEX = {row["name"]: row for row in csv.DictReader(file)}


def test_each_has_a_case_a_reproducer_and_a_row_in_the_docs():
    assert {path.stem for path in BUGS.glob("*.json")} == set(INDEX)
    assert {path.stem for path in BUGS.glob("*.py")} == set(INDEX)
    lines = (ROOT / "docs/bugs.md").read_text().splitlines()
    for name, row in INDEX.items():
        (line,) = [line for line in lines if line.startswith(f"| [{name}]")]
        assert ("issues/" + row["upstream"].partition("#")[2] in line) == bool(row["upstream"])
        releases = [key for key in row if key[0].isdigit()]
        affected = [release for release in releases if row[release] != "pass"]
        assert f"| {'All' if affected == releases else ', '.join(affected)} |" in line


@pytest.mark.parametrize("name", ["complex_pinv", "view_of_overlapping_inputs"])
def test_a_bug_that_is_reported_upstream_is_known(cli, name):
    (finding,) = cli.json("check", BUGS / f"{name}.json", "--backend", "aot_eager")["findings"]
    assert finding["known"] == INDEX[name]["upstream"]
