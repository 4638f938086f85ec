"""corpus/known.json. Its entries that have no symptom are written by hand, and stay."""

import itertools
import json
from pathlib import Path

from product import ROOT, Json

from bugs.shelves import SHELVES, Bug, Shelf

_KNOWN = ROOT / "corpus/known.json"


def _fix_of(shelf: Shelf, bug: Bug) -> Json:
    """On a release that has fixed it, the same failure is a regression or another bug."""
    newest_first = reversed(shelf.releases())
    fixed = list(itertools.takewhile(lambda release: bug[release] == "pass", newest_first))
    return {"fixed_in": {"torch": fixed[-1]}} if fixed and shelf.package == "PyTorch" else {}


def _entry_for(shelf: Shelf, bug: Bug) -> Json:
    name = f"{shelf.suite}/{bug['name']}".removeprefix("bugs/")
    entry: Json = {"label": bug["upstream"] or f"unreported: {name}"}
    # A layer of torch.compile has its bugs under every back end that runs it.
    if shelf.backend != "inductor":
        entry["backend"] = shelf.backend
    entry |= {"symptom": bug["symptom"], "layer": bug["layer"]} | _fix_of(shelf, bug)
    if bug["kind"] == "lost error":
        return entry
    if bug["needs"] or not bug["culprit"]:
        return entry | {"needs": bug["needs"].split(";") if bug["needs"] else []}
    return entry | {"culprit": bug["culprit"]}


def known_bugs() -> dict[Path, str]:
    entries = [entry for entry in json.loads(_KNOWN.read_text())["bugs"] if "symptom" not in entry]
    entries += [
        _entry_for(shelf, bug)
        for shelf in SHELVES.values()
        for bug in shelf.read().values()
        if bug["symptom"]
    ]
    lines = ",\n".join(f"    {json.dumps(entry)}" for entry in entries)
    head = '{\n  "format": "conformance-known-bugs",\n  "version": 2,\n'
    return {_KNOWN: f'{head}  "bugs": [\n{lines}\n  ]\n}}\n'}
