"""The suite `complex` on each back end that works here, as Markdown for the docs.

Usage: ./dev exec python bench/campaigns/complex_table.py [BACKEND...] > table.md

Each back end's results stay in build/complex-table, and it is not run again while they are there.
"""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict

from product import PROGRAM, ROOT, Json, summary_of

BACKENDS = (
    *("cpu", "xla", "inductor", "export", "aoti", "tensorrt-passes", "tensorrt"),
    *("onnx", "openvino", "tvm", "executorch", "iree"),
)
FOLDER = ROOT / "build/complex-table"
# The worst comes last.
MARKS = {
    **{"pass": "✓", "unsupported": "-", "inconclusive": "?", "invalid": "?"},
    **{"timeout": "T", "crash": "C", "mismatch": "**M**"},
}
LEGEND = (
    "A cell has the worst result of the operator's cases, in both widths: ✓ pass, - unsupported, "
    "? not judged, T timeout, C crash, **M** mismatch. Operators that fare alike share a row."
)


def results_on(backend: str) -> Json | None:
    kept = FOLDER / f"{backend}.json"
    if not kept.exists():
        doctor = [PROGRAM, "doctor", "--backend", backend]
        if subprocess.run(doctor, stdout=sys.stderr).returncode != 0:
            return None
        # A failure that is expected is not tried again in a fresh process.
        (everything := FOLDER / "everything.txt").write_text("*\n")
        flags = ["--suite", "complex", "--backend", backend, "--expect", everything]
        kept.write_text(json.dumps(summary_of("run", *flags)))
    summary: Json = json.loads(kept.read_text())
    return summary


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print()


def score_row(backend: str, summary: Json) -> list[str]:
    versions = summary["backends"][backend]["versions"]
    counts: Counter[str] = Counter(summary["verdicts"])
    forward_only = any("forward only" in result["detail"] for result in summary["results"])
    return [
        f"`{backend}`" + (", forward only" if forward_only else ""),
        ", ".join(
            f"{name} {text}" for name, text in versions.items() if re.search(r"\d\.\d", text)
        ),
        *(str(counts[verdict]) for verdict in ("pass", "mismatch")),
        str(counts["crash"] + counts["timeout"]),
        str(counts["unsupported"]),
        str(counts["inconclusive"] + counts["invalid"]),
    ]


def operator_rows(summaries: Json) -> list[list[str]]:
    verdicts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for backend, summary in summaries.items():
        for result in summary["results"]:
            verdicts[result["op"]][backend].append(result["verdict"])
    alike = defaultdict(list)
    for op, own in sorted(verdicts.items()):
        worst = (max(own[name], key=list(MARKS).index, default="") for name in summaries)
        alike[tuple(MARKS.get(verdict, "") for verdict in worst)].append(f"`{op}`")
    return [[", ".join(operators), *marks] for marks, operators in alike.items()]


FOLDER.mkdir(parents=True, exist_ok=True)
found = {name: summary for name in sys.argv[1:] or BACKENDS if (summary := results_on(name))}
print_table(
    ["Back end", "Versions", "Pass", "Mismatch", "Crash", "Unsupported", "Not judged"],
    [score_row(*entry) for entry in found.items()],
)
print(LEGEND, end="\n\n")
print_table(["Operators", *(f"`{name}`" for name in found)], operator_rows(found))
