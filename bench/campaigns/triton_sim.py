"""`triton-sim` on bugs that only Inductor's GPU code has, and on a campaign.

Usage: ./dev exec python bench/campaigns/triton_sim.py [CASES [SEED]]

The campaign stays in build/triton-sim. On a machine with a GPU, a finding whose repro.py passes
there is a false alarm.
"""

import subprocess
import sys
from pathlib import Path

from product import ROOT, summary_of

# Each script, and a release that has its bug. The default release comes last, and so stays chosen.
BUGS = {
    "cumprod_backward_of_a_long_row": "2.12.1",
    "negation_of_zero": "2.12.1",
    "sign_of_a_negative_zero": "2.12.1",
    "remainder_of_a_large_quotient": "",
}

for name, release in BUGS.items():
    choice = ["--torch", release] if release else []
    subprocess.run([ROOT / "dev", "target", "triton-sim", *choice], check=True, capture_output=True)
    script = Path(__file__).with_name("triton_bugs") / f"{name}.py"
    checked = summary_of("check", script, "--backend", "triton-sim", "--known", "none")
    print(f"{name} on {release or 'the default release'}:", checked["verdicts"], flush=True)

cases, seed = [*sys.argv[1:], *["1000", "17"][len(sys.argv[1:]) :]]
flags = ["--cases", cases, "--seed", seed, "--out", ROOT / "build/triton-sim"]
summary = summary_of("fuzz", "--backend", "triton-sim", *flags)
account = summary["backends"]["triton-sim"]
print(f"{account['judged']:.1%} judged: {account['verdicts']}")
print(f"{summary['cpu_seconds'] / summary['cases']:.2f} CPU-seconds a case, reduction included")
for verdict, reasons in account["reasons"].items():
    for reason, count in reasons.items():
        print(f"{count:5} {verdict}: {reason}")
for finding in summary["findings"]:
    print(f"{finding['hits']:5} {finding['id']} [{finding['known'] or 'new'}] {finding['title']}")
