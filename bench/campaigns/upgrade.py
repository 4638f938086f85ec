"""Has a release store cases, a campaign and a bundle's results, and opens them with this build.

Usage: ./dev exec python bench/campaigns/upgrade.py [COMMIT]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from product import PROGRAM, Json, build_of, summary_of

CAMPAIGNS = (
    "--backend cpu --option plant=complex_literal_crash --cases 300",
    "--backend inductor --known none --time 1m",
)


def ids_of(findings: list[Json]) -> set[str]:
    return {finding["id"] for finding in findings}


def compare(what: str, stored: object, opened: object) -> bool:
    print(f"{what}: {stored}" + ("" if stored == opened else f", BUT NOW {opened}"), flush=True)
    return stored == opened


def cases_open(release: str, folder: str) -> bool:
    summary_of(
        "gen", "--cases", 1000, "--seed", 1, "--out", "cases", folder=folder, program=release
    )
    run = ("run", "--suite", "cases", "--backend", "variant")
    before, after = (
        summary_of(*run, folder=folder, program=release),
        summary_of(*run, folder=folder),
    )
    print(f"The release judged {before['verdicts']}, and this build {after['verdicts']}")
    lost = sum(after["verdicts"].get(verdict, 0) for verdict in ("invalid", "mismatch", "crash"))
    return compare("Cases that open and do not fail", before["cases"], after["cases"] - lost)


def findings_stay(release: str, folder: str, flags: str) -> bool:
    out = tempfile.mkdtemp(dir=folder)
    fuzz = ("fuzz", *flags.split(), "--seed", 1, "--out", out)
    stored = summary_of(*fuzz, program=release)["findings"]
    replayed = summary_of("replay", out, "--known", "none")["findings"]
    is_whole = compare("Findings that fail in replay", ids_of(stored), ids_of(replayed))
    # The campaign goes on, and a failure that recurs joins its old finding.
    later = summary_of(*fuzz)["findings"]
    print(f"The next run has {len(later)} findings, where the first had {len(stored)}")
    kept = ids_of(later) & ids_of(stored)
    return compare("Findings that the next run keeps", ids_of(stored), kept) and is_whole


def results_merge(release: str, folder: str) -> bool:
    bundle = Path(folder, "bundle")
    subprocess.run([release, "bundle", "--cases", "20", "--seed", "1", "--out", bundle], check=True)
    subprocess.run([bundle / "run", "--backend", "cuda-sim"], check=True)
    merge = [PROGRAM, "merge", f"{bundle}/results", "--out", f"{folder}/merged"]
    return compare("The status of a merge of a bundle's results", 0, subprocess.call(merge))


def main() -> None:
    (commit,) = sys.argv[1:] or ["9a7ee9e"]
    release = build_of(commit)
    with tempfile.TemporaryDirectory() as folder:
        checks = [cases_open(release, folder), results_merge(release, folder)]
        checks += [findings_stay(release, folder, flags) for flags in CAMPAIGNS]
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
