"""Whether `check` gives each script in tests/cli/known_bugs/ its verdict on each release.

Usage: ./dev exec python bench/campaigns/known_bugs.py [RELEASE...]
"""

import csv
import sys

from product import ROOT, python_of, summary_of

SCRIPTS = ROOT / "tests/cli/known_bugs"

with (SCRIPTS / "verdicts.csv").open() as file:
    rows = list(csv.DictReader(file))
wrong = 0
for release in sys.argv[1:] or [key for key in rows[0] if key != "script"]:
    flags = ["--backend", "inductor", "--python", python_of(release)]
    for row in rows:
        summary = summary_of("check", SCRIPTS / f"{row['script']}.py", *flags)
        (verdict,) = summary["verdicts"]
        wrong += verdict != row[release].split()[0]
        titles = "".join(finding["title"] for finding in summary["findings"])
        print(
            f"{release} {row['script']}: {verdict}, expected {row[release]}. {titles}", flush=True
        )
print(f"{wrong} wrong verdicts")
sys.exit(wrong > 0)
