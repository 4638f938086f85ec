"""The suite `models`, and what a captured program does with what surrounds a call."""

import json
from pathlib import Path

SCRIPT = """
import sys, torch
from torch.utils.checkpoint import checkpoint

def block(x, scale):
    halves = lambda x: x.view(x.shape[0] * 2, -1).cos() * (scale + 1)
    return checkpoint(halves, x, use_reentrant=False)

batch = torch.randn(int(sys.argv[1]), 4, requires_grad=True)
batch._dynamo_dynamic_indices = {0}  # As mark_dynamic does, which takes seconds to import.
with torch.autocast("cpu"):
    result = torch.compile(block)(batch, 0.5)
result.sum().backward()
"""

# It fails unless it is called as the script calls it.
BACKEND = """
import torch

def backend(graph, inputs):
    has_checkpoint = "checkpoint" in graph.code
    is_dynamic = any(isinstance(value, torch.SymInt) for value in inputs)
    assert not (has_checkpoint and is_dynamic and torch.is_autocast_enabled("cpu")), "all three"
    return graph
"""


def test_two_third_party_models_pass(cli):
    flags = ["--backend", "aot_eager", "--junit", "models.xml", "--jobs", "1"]
    summary = cli.json("run", "--suite", "models", "--filter", "@(llama4/inf|swin/tr)*", *flags)
    assert (summary["cases"], summary["verdicts"]) == (2, {"pass": 2})
    assert "swin/training" in Path("models.xml").read_text()


def test_the_suite_says_how_to_install_its_libraries(cli, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_CACHE", "nowhere")
    done = cli("run", "--suite", "models", "--filter", "gpt2/*", "--jobs", "1", status=3)
    assert "No module named 'transformers'" in done.stderr
    assert "`./dev target models` installs" in done.stderr


def test_compile_takes_a_script_and_a_worker_calls_its_program_as_it_does(cli, monkeypatch):
    Path("script.py").write_text(SCRIPT)
    printed = cli(
        "compile", "script.py", "--emit", "primitives", "--save", "case.json", "--", "3"
    ).stdout
    assert "cos" in printed
    switches = json.loads(Path("case.json").read_text())["options"]["switches"]
    assert switches == {"mark_dynamic.x": "0", "modes_around_calls": "true"}

    Path("picky.py").write_text(BACKEND)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    done = cli("check", "case.json", "--backend", "dynamo:picky:backend", status=1)
    assert "all three" in done.stdout
