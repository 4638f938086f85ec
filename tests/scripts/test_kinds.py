"""Every kind of script is judged, and a mismatch is traced to its module and line."""

from pathlib import Path

import pytest
from runs import FALSE_PASSES, judge_file, locate, run_eagerly

KINDS = sorted(Path(__file__).with_name("kinds").glob("*.py"))

# The graph break leaves Dynamo with no name for the modules around the last line.
MODEL = """\
import torch
from torch import nn
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.squash = nn.Linear(3, 3), nn.Tanh()
    def forward(self, x):
        print(end="")
        x = self.linear(x)
        return self.squash(x).exp()
model = nn.Sequential(nn.Linear(3, 3), nn.Sequential(Block()))
torch.compile(model)(torch.randn(2, 3)).sum().backward()
"""


@pytest.mark.parametrize("script", KINDS, ids=lambda script: script.stem)
def test_it_passes_whole_and_a_fault_in_it_is_caught(script, tmp_path):
    right = judge_file(script, "aot_eager", tmp_path / "right")
    assert right["verdict"] == "pass", right
    assert {result["share"] for result in right["judged"]} == {1}
    wrong = judge_file(script, "dynamo:faulty:tanh_one_percent", tmp_path / "wrong")
    assert wrong["verdict"] == "mismatch", wrong


@pytest.mark.parametrize(
    ("script", "fault"),
    [("short_sum", "lost_tail"), ("long_product", "one_percent"), ("small_fft", "zeros")],
)
def test_a_fault_that_a_loose_bound_would_hide_is_caught(script, fault, tmp_path):
    judgement = judge_file(FALSE_PASSES / f"{script}.py", f"dynamo:faulty:{fault}", tmp_path)
    assert judgement["verdict"] == "mismatch", judgement


@pytest.mark.parametrize("fault", ["tanh", "tanh_backward"])
def test_values_part_at_the_module_and_line_of_the_fault(fault, tmp_path):
    script, backend = tmp_path / "model.py", f"dynamo:faulty:{fault}_one_percent"
    script.write_text(MODEL)
    assert locate(script, backend, judge_file(script, backend, tmp_path / "record")) == {
        "module": "1.0.squash",
        "file": str(script),
        "line": 10,
        "operation": "tanh",
        "is_in_backward": fault == "tanh_backward",
    }


def test_weights_past_the_limit_are_refused_at_the_first_call(tmp_path):
    script = tmp_path / "model.py"
    script.write_text(MODEL)
    assert run_eagerly(script, max_weight_bytes=96)["steps"] == 2
    assert "model.py:12: the model has" in run_eagerly(script, max_weight_bytes=95)["error"]
