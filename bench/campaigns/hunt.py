"""An hour on Inductor with a new seed, and then each finding's reproducer by itself.

Which findings are distinct, and whether any is a false alarm, takes a reader.

Usage: ./dev exec python bench/campaigns/hunt.py [TIME]
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from product import summary_of

(time,) = sys.argv[1:] or ["1h"]
out = tempfile.mkdtemp(prefix="hunt-")
flags = ("--backend", "inductor", "--known", "none", "--jobs", 2)
summary = summary_of("fuzz", *flags, "--time", time, "--out", out)
findings = summary.pop("findings")
print(summary, flush=True)
passing = 0
for finding in findings:
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, str(Path(finding["dir"], "repro.py"))]
        fails = subprocess.run(command, cwd=empty, capture_output=True).returncode != 0
    passing += not fails
    print(
        finding["id"], "fails" if fails else "PASSES", finding["ops"], finding["title"], flush=True
    )
median = statistics.median(finding["ops"] for finding in findings) if findings else 0
print(f"{len(findings)} findings in {out}, with a median of {median} operators")
print(f"{passing} reproducers do not fail by themselves")
sys.exit(passing > 0)
