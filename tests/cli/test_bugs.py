"""The bugs that campaigns have found. `./dev bench bugs` runs all of them on each release."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from test_exported import python_of

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "tools"), str(ROOT / "bench/campaigns")]

from bugs import intake, shelves  # noqa: E402
from bugs.known import known_bugs  # noqa: E402
from bugs.pages import pages  # noqa: E402

SHELVES = shelves.SHELVES


@pytest.mark.parametrize("shelf", SHELVES.values(), ids=SHELVES)
def test_each_has_a_case_a_reproducer_and_a_verdict_on_each_release(shelf):
    bugs = shelf.read()
    assert {path.stem for path in shelf.folder.glob("*.json")} == set(bugs)
    assert {path.stem for path in shelf.folder.glob("*.py")} == set(bugs)
    for bug in bugs.values():
        first, *later = (bug[release] for release in shelf.releases())
        assert first in ("mismatch", "crash") and all(later), bug["name"]


def test_the_pages_and_the_known_bugs_are_what_the_indexes_give():
    stale = [path for path, text in (pages() | known_bugs()).items() if path.read_text() != text]
    assert not stale, "run ./dev bugs write"


@pytest.mark.parametrize("name", ["complex_pinv", "view_of_overlapping_inputs"])
def test_a_bug_that_is_reported_upstream_is_known(cli, name):
    shelf = SHELVES["inductor"]
    summary = cli.json("check", shelf.folder / f"{name}.json", "--backend", "aot_eager")
    (finding,) = summary["findings"]
    assert finding["known"] == shelf.read()[name]["upstream"]


def test_a_finding_goes_on_its_shelf_with_its_culprit_and_a_reproducer(cli, monkeypatch):
    python, shelf = python_of("onnx"), SHELVES["onnx"]
    flags = ("--backend", "onnx", "--filter", "sum_of_float16", "--known", "none", "--jobs", 1)
    summary = cli.json("run", "--suite", shelf.suite, *flags, "--out", "out", status=1)
    listed = shelf.read()["sum_of_float16"]
    shutil.copytree(shelf.folder, "corpus/bugs/onnx")
    monkeypatch.setattr(shelves, "ROOT", Path.cwd())

    intake.add(Path("out"), summary["findings"][0]["id"], "again", listed["what"])
    assert shelf.read()["again"] == listed | {"name": "again", "upstream": ""}
    assert listed["culprit"] == "translation of aten.sum"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "backends/python")}
    done = subprocess.run(
        [python, shelf.folder / "again.py"], capture_output=True, text=True, env=environment
    )
    assert "the dtype is torch.float32 instead of torch.float16" in done.stderr
