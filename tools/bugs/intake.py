"""From a campaign's finding to a bug on a shelf."""

import contextlib
import json
import re
import shutil
import sqlite3
from pathlib import Path

from product import Json

from bugs.shelves import SHELVES, Bug

# It stands in for the 200 lines that a finding's reproducer quotes of the worker.
_HARNESS = """\
import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("{backend}").compile, layer="{layer}")
"""


def findings_in(campaign: Path) -> list[Json]:
    address = f"{(campaign / 'campaign.db').absolute().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        return [json.loads(text) for (text,) in database.execute("SELECT record FROM findings")]


def cause_of(finding: Json) -> Bug:
    """The columns that say what it is grouped by. A broad culprit does not suffice for that."""
    culprit = finding.get("culprit", {"name": "", "broad": True})
    kind = _kind_of(finding["judgement"])
    needs_count = not culprit["name"] or (culprit["broad"] and kind != "strides")
    return {
        "kind": kind,
        "layer": finding.get("first_failing_layer", finding["backend"]),
        "culprit": culprit["name"],
        "symptom": finding["symptom"],
        "needs": ";".join(finding["needs"]) if needs_count and kind != "lost error" else "",
    }


def _kind_of(judgement: Json) -> str:
    check = judgement.get("discrepancy", {}).get("check")
    if judgement["verdict"] != "mismatch":
        return "crash"
    return check if check in ("strides", "lost error") else "silent"


def add(campaign: Path, finding_id: str, name: str, what: str) -> None:
    found = [each for each in findings_in(campaign) if each["id"] == finding_id]
    if not found:
        raise SystemExit(f"{campaign} has no finding {finding_id}")
    (finding,) = found
    backend = finding["backend"]
    shelf = SHELVES.get("inductor" if backend in ("dynamo:eager", "aot_eager") else backend)
    if shelf is None:
        raise SystemExit(f"{backend} has no shelf; tools/bugs/shelves.py lists them")
    bugs = shelf.read()
    if name in bugs or not name.isidentifier():
        raise SystemExit(f"'{name}' is taken, or is not of letters, digits and underscores")

    bug = {"name": name, "what": what, shelf.releases()[0]: finding["judgement"]["verdict"]}
    bugs[name] = bug | cause_of(finding)
    source = campaign / "findings" / finding_id
    reproducer = re.sub(
        r"(?ms)^import functools$.*^compile_function = functools\.partial\(exporting.*?\n",
        _HARNESS.format(backend=backend, layer=bugs[name]["layer"]),
        (source / "repro.py").read_text(),
    )
    (shelf.folder / f"{name}.py").write_text(reproducer)
    shutil.copy(source / "case.json", shelf.folder / f"{name}.json")
    shelf.write(bugs)
