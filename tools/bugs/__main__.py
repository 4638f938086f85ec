"""Keeps the corpus of bugs. docs/bugs.md describes it."""

import argparse
import sys
from pathlib import Path

from bugs import intake, trials
from bugs.known import known_bugs
from bugs.pages import pages
from bugs.shelves import SHELVES

TRIALS = {
    "verdicts": (trials.verdicts, "renew the verdicts on each release"),
    "culprits": (trials.culprits, "reduce the cases again, and renew their culprits"),
    "unknown": (trials.unknown, "list those that a run does not take for known bugs"),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bugs", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("write", help="make the pages and the known bugs from the indexes")
    add = commands.add_parser("add", help="put a campaign's finding on its compiler's shelf")
    add.add_argument("campaign", type=Path, metavar="DIR")
    add.add_argument("id", metavar="ID")
    add.add_argument("name", metavar="NAME")
    add.add_argument("what", metavar="WHAT", help="what goes wrong, in a few words")
    for name, (_, words) in TRIALS.items():
        trial = commands.add_parser(name, help=words)
        trial.add_argument("backends", nargs="*", choices=SHELVES, metavar="BACKEND")
        trial.add_argument("--filter", default="*", metavar="GLOB", help="pick bugs by name")
    return parser.parse_args()


def main() -> int:
    options, changed = parse(), 0
    if options.command == "add":
        intake.add(options.campaign, options.id, options.name, options.what)
    elif options.command in TRIALS:
        for backend in options.backends or SHELVES:
            count = TRIALS[options.command][0](SHELVES[backend], options.filter)
            print(f"{backend}: {count} differ", flush=True)
            changed += count
    for path, text in (pages() | known_bugs()).items():
        path.write_text(text)
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main())
