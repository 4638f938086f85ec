"""Whether each release gives the cases in corpus/bugs/ the verdicts that their index lists.

Usage: ./dev exec python bench/campaigns/bugs.py [RELEASE...]
"""

import csv
import sys

from product import ROOT, python_of, summary_of

with (ROOT / "corpus/bugs/index.csv").open() as file:
    rows = {row.pop("name"): row for row in csv.DictReader(file)}
releases = sys.argv[1:] or [key for key in next(iter(rows.values())) if key != "upstream"]
wrong = 0
for release in releases:
    flags = ["--backend", "inductor", "--python", python_of(release)]
    for result in summary_of("run", "--suite", "bugs", *flags)["results"]:
        listed = rows[result["name"]].get(release, "nothing")
        wrong += result["verdict"] != listed
        print(f"{release} {result['name']}: {result['verdict']}, listed as {listed}")
print(f"{wrong} verdicts differ")
sys.exit(wrong > 0)
