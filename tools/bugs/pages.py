"""A page for each shelf, and the table of them all in docs/bugs.md."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from product import ROOT

from bugs.shelves import SHELVES, Bug, Shelf

_SECTIONS = {
    "Silent wrong results": ("silent",),
    "Crashes": ("crash",),
    "Other strides, and lost errors": ("strides", "lost error"),
}


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (head, *rows)]
    return "".join([lines[0], "|---" * len(head) + "|\n", *lines[1:]])


def _row(shelf: Shelf, bug: Bug) -> list[str]:
    releases = shelf.releases()
    failing = [release for release in releases if bug[release] in ("mismatch", "crash", "timeout")]
    project, _, number = bug["upstream"].partition("#")
    return [
        f"[{bug['name']}](../../corpus/{shelf.suite}/{bug['name']}.py)",
        bug["what"],
        f"`{bug['culprit']}`" if bug["culprit"] else f"Somewhere in `{bug['layer']}`",
        "All" if len(releases) > 1 and failing == releases else ", ".join(failing),
        f"[{bug['upstream']}](https://github.com/{project}/issues/{number})" if number else "",
    ]


def _page(shelf: Shelf) -> str:
    bugs = shelf.read().values()
    python = "./dev exec python"
    if shelf.has_target:
        python = f'"$(./dev target {shelf.backend} | tail -n 1)"'
    elif shelf.backend != "inductor":
        python = f"PYTHONPATH=backends/python {python}"
    text = (
        f"# Bugs in {shelf.title}\n\n"
        f"They were tried on {shelf.package} {', '.join(shelf.releases())}. `./dev bugs write` "
        f"makes this page from [the index](../../corpus/{shelf.suite}/index.csv), and "
        "[Bugs found](../bugs.md) says how to read it.\n\n"
        f"```sh\n{python} corpus/{shelf.suite}/{next(iter(bugs))['name']}.py\n"
        f"./conformance run --suite {shelf.suite} --backend {shelf.backend}\n```\n"
    )
    head = ["Reproducer", "What goes wrong", "Culprit", "Releases", "Upstream"]
    for heading, kinds in _SECTIONS.items():
        if rows := [_row(shelf, bug) for bug in bugs if bug["kind"] in kinds]:
            text += f"\n## {heading}\n\n{_table(head, rows)}"
    return text


def _counts(bugs: list[Bug]) -> list[str]:
    kinds = Counter(bug["kind"] for bug in bugs)
    silent, crashes, apart = (sum(kinds[kind] for kind in each) for each in _SECTIONS.values())
    reported = sum(bool(bug["upstream"]) for bug in bugs)
    return list(map(str, (silent + crashes, silent, apart, reported)))


def _overview() -> str:
    shelved = {shelf: list(shelf.read().values()) for shelf in SHELVES.values()}
    rows = [
        [f"[{shelf.title}](bugs/{shelf.backend}.md)", *_counts(bugs)]
        for shelf, bugs in shelved.items()
    ]
    rows.append(["All", *_counts([bug for bugs in shelved.values() for bug in bugs])])
    head = ["Compiler", "Bugs", "Of those, silent", "Counted apart", "With an upstream report"]
    return _table(head, rows)


def pages() -> dict[Path, str]:
    overview = ROOT / "docs/bugs.md"
    text = re.sub(r"(?m)^\| Compiler .*\n(\|.*\n)+", lambda _: _overview(), overview.read_text())
    own = {ROOT / f"docs/bugs/{name}.md": _page(shelf) for name, shelf in SHELVES.items()}
    return {overview: text, **own}
