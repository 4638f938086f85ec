"""Runs the bugs again, and puts what it finds in their index. Each gives how many had changed."""

import subprocess
import tempfile
from pathlib import Path

from product import ROOT, python_of, summary_of

from bugs.intake import cause_of, findings_in
from bugs.shelves import Bug, Shelf


def _run(shelf: Shelf, pattern: str) -> list[str]:
    """Installs the shelf's compiler, and returns the arguments that run its bugs."""
    if shelf.has_target:
        install: list[str | Path] = [ROOT / "dev", "target", shelf.backend]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return ["run", "--suite", shelf.suite, "--backend", shelf.backend, "--filter", pattern]


def _renew(bug: Bug, columns: Bug) -> bool:
    changed = {column: value for column, value in columns.items() if bug[column] != value}
    for column, value in changed.items():
        print(f"{bug['name']}, {column}: {value or 'nothing'}, not {bug[column] or 'nothing'}")
    bug |= changed
    return bool(changed)


def verdicts(shelf: Shelf, pattern: str) -> int:
    """Runs the bugs on each release that their index has a column for."""
    bugs, changed = shelf.read(), 0
    for position, release in enumerate(shelf.releases()):
        python = ["--python", python_of(release)] if position > 0 else []
        for result in summary_of(*_run(shelf, pattern), *python, "--known", "none")["results"]:
            changed += _renew(bugs[result["name"]], {release: result["verdict"]})
    shelf.write(bugs)
    return changed


def culprits(shelf: Shelf, pattern: str) -> int:
    """Reduces them into one folder. A bug that joins another's finding counts as changed."""
    bugs, changed = shelf.read(), 0
    with tempfile.TemporaryDirectory() as folder:
        summary = summary_of(*_run(shelf, pattern), "--known", "none", "--out", folder)
        findings = {finding["source"]: finding for finding in findings_in(Path(folder))}
    for result in summary["results"]:
        name = result["name"]
        if name in findings:
            changed += _renew(bugs[name], cause_of(findings[name]))
        else:
            print(f"{name} has no finding of its own; its verdict is {result['verdict']}")
            changed += 1
    shelf.write(bugs)
    return changed


def unknown(shelf: Shelf, pattern: str) -> int:
    """Those that the shipped known bugs do not cover."""
    summary = summary_of(*_run(shelf, pattern))
    titles = [finding["title"] for finding in summary["findings"] if not finding["known"]]
    for title in titles:
        print(f"not known: {title}")
    return len(titles)
