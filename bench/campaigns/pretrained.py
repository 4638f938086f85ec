"""What it costs to catch an error of 1% in one operator of a pretrained model, and to reduce it.

Usage: ./dev exec python bench/campaigns/pretrained.py [MODEL:OPERATOR...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from product import ROOT, summary_of

TARGET_SECONDS = 180
SCRIPTS = {
    "distilgpt2": """
import torch
from transformers import AutoModelForCausalLM
model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
with torch.no_grad():
    torch.compile(model)(torch.tensor([[15496, 11, 616, 1438, 318]]), use_cache=False)
""",
    "resnet18": """
import timm
import torch
model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
with torch.no_grad():
    torch.compile(model)(torch.randn(1, 3, 224, 224))
""",
}
FAULTS = ["distilgpt2:tanh", "distilgpt2:mm", "resnet18:relu", "resnet18:convolution"]

python = subprocess.check_output([ROOT / "dev", "target", "models"], text=True).splitlines()[-1]
os.environ["PYTHONPATH"] = str(Path(__file__).parent)
misses = 0
for fault in sys.argv[1:] or FAULTS:
    model, operator = fault.split(":")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(SCRIPTS[model])
        flags = ["--backend", f"dynamo:planted:{operator}", "--python", python, "--jobs", 1]
        summary = summary_of("reduce", "model.py", *flags, folder=folder)
    findings = summary["findings"]
    misses += [each["ops"] for each in findings] != [1] or summary["cpu_seconds"] > TARGET_SECONDS
    print(f"{fault}: {summary['verdicts']} in {summary['cpu_seconds']} CPU-s", flush=True)
    for finding in findings:
        layers = [origin["module"] for origin in finding["origins"]]
        print(f"  {finding['ops']} operator, in {layers}: {finding['title']}", flush=True)
sys.exit(misses > 0)
