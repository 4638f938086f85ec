"""Reduces every case in corpus/bugs/ on Inductor, into one folder, and lists their culprits.

It fails if two bugs share a finding, or if the shipped known bugs lack one. With --write it
renews the entries of corpus/known.json that have a symptom; the others are written by hand.

Usage: ./dev exec python bench/campaigns/culprits.py [--write] [FOLDER]
"""

import argparse
import contextlib
import csv
import json
import sqlite3
import sys
import tempfile
from pathlib import Path

from product import ROOT, Json, summary_of

KNOWN = ROOT / "corpus/known.json"
SUITE = ("run", "--suite", "bugs", "--backend", "inductor")


def findings_in(folder: Path) -> dict[str, Json]:
    """By the name of the bug that each began with."""
    with contextlib.closing(sqlite3.connect(folder / "campaign.db")) as database:
        records = [json.loads(text) for (text,) in database.execute("SELECT record FROM findings")]
    return {record["source"]: record for record in records}


def entry_for(finding: Json, label: str) -> Json:
    """It says what the finding is grouped by."""
    entry = {"label": label, "symptom": finding["symptom"], "layer": finding["first_failing_layer"]}
    if finding["judgement"].get("discrepancy", {}).get("check") == "lost error":
        return entry
    culprit = finding.get("culprit")
    if culprit and not culprit["broad"]:
        return entry | {"culprit": culprit["name"]}
    return entry | {"needs": finding["needs"]}


def write_known(findings: dict[str, Json], links: dict[str, str]) -> None:
    entries = [entry for entry in json.loads(KNOWN.read_text())["bugs"] if "symptom" not in entry]
    entries += [
        entry_for(findings[name], link or f"unreported: {name}")
        for name, link in links.items()
        if name in findings
    ]
    lines = ",\n".join(f"    {json.dumps(entry)}" for entry in entries)
    KNOWN.write_text(
        '{\n  "format": "conformance-known-bugs",\n  "version": 2,\n'
        f'  "bugs": [\n{lines}\n  ]\n}}\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("folder", nargs="?", type=Path, help="one that an earlier run has filled")
    options = parser.parse_args()
    folder = (options.folder or Path(tempfile.mkdtemp(prefix="culprits-"))).absolute()
    if not (folder / "campaign.db").exists():
        summary_of(*SUITE, "--known", "none", "--out", folder)
    with (ROOT / "corpus/bugs/index.csv").open() as file:
        links = {row["name"]: row["upstream"] for row in csv.DictReader(file)}
    findings = findings_in(folder)
    for name in links:
        print(f"{name:34}{findings[name]['title'] if name in findings else 'has no finding'}")
    blamed = sum("culprit" in finding for finding in findings.values())
    print(f"{blamed} of {len(links)} have a culprit; their findings are in {folder}", flush=True)
    if options.write:
        write_known(findings, links)

    summary = summary_of(*SUITE, "--known", KNOWN)
    failing = {result["name"] for result in summary["results"] if result["verdict"] != "pass"}
    merged = sorted(failing - findings.keys())
    unknown = [finding["title"] for finding in summary["findings"] if not finding["known"]]
    print(f"{len(merged)} have joined another bug's finding", *merged, sep="\n  ")
    print(f"{len(unknown)} are not known", *unknown, sep="\n  ")
    return 1 if merged or unknown else 0


if __name__ == "__main__":
    sys.exit(main())
