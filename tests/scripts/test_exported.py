"""Scripts on a back end that is reached through torch.export."""

import dataclasses
import functools
import tempfile

import pytest
import torch
from conformance_worker.exported import export
from runs import ask, locate

MODEL = """import torch
from torch import nn

model = nn.Sequential(nn.Linear(4, 4), nn.Tanh()).eval()
x = torch.randn(3, 4)
"""


@functools.cache
def load_exporter():
    export.COMPILER.compile(torch.sin)(torch.ones(2))


@pytest.fixture
def judge(tmp_path):
    def judge(text, layer="tracing"):
        load_exporter()
        (script := tmp_path / "script.py").write_text(MODEL + text)
        request = {"script": str(script), "record": tempfile.mkdtemp(dir=tmp_path)}
        request |= {"backend": "export", "options": {}, "layer": layer}
        compiled = ask(request | {"run": "compiled", "room": 1 << 30})
        if "unsupported" in compiled:
            return {"verdict": "unsupported", "detail": compiled["unsupported"]}
        return ask(request | {"run": "judging", "tapes": True, "raising": []})

    return judge


@pytest.fixture
def wrong_tanh(monkeypatch):
    def layer(program):
        for node in program.graph.nodes:
            if node.target == torch.ops.aten.tanh.default:
                node.target = torch.ops.aten.sin.default
        return program.module()

    faulty = dataclasses.replace(export.COMPILER, layers={"tracing": layer, "export": layer})
    monkeypatch.setattr(export, "COMPILER", faulty)


SOUND = {
    "a model whose weights change": """compiled = torch.compile(lambda x: model(x))
compiled(x)
model[0].bias = nn.Parameter(torch.ones(4))
compiled(x)
""",
    "training in eager, and an export": """model(x).sum().backward()
torch.export.export(model, (x,), dynamic_shapes=({0: torch.export.Dim("batch")},))
""",
}


@pytest.mark.parametrize("name", SOUND)
def test_a_right_compiler_passes(judge, name):
    assert judge(SOUND[name])["verdict"] == "pass"


@pytest.mark.parametrize("name", SOUND)
def test_a_wrong_one_does_not(judge, wrong_tanh, name):
    assert judge(SOUND[name])["verdict"] == "mismatch"


def test_the_wrong_operator_is_named(judge, wrong_tanh, tmp_path):
    mismatch = judge("torch.compile(model)(x)")
    assert locate(tmp_path / "script.py", "export", mismatch)["operation"] == "tanh"


BRANCH = """class Branch(nn.Module):
    def forward(self, x):
        return x.sin() if x.sum() > 0 else x.cos()
"""
DECLINED = [
    (BRANCH + "torch.compile(Branch())(x)", "depends on data"),
    (BRANCH + "torch.export.export(Branch(), (x,))", "depends on data"),
    ("torch.compile(model)(x).sum().backward()", "gradients"),
    ("torch.compile(nn.BatchNorm1d(4))(x)", "writes to a module's tensors"),
    ("log = []\ntorch.compile(lambda x: log.append(1) or x + 1)(x)", "Python's variables"),
    ("torch.compile(lambda x: (x + 1, 'text'))(x)", "cannot return a str"),
]


@pytest.mark.parametrize(("text", "words"), DECLINED, ids=[words for _, words in DECLINED])
def test_what_an_exported_program_cannot_do_is_unsupported(judge, text, words):
    judgement = judge(text)
    assert judgement["verdict"] == "unsupported"
    assert words in judgement["detail"]


def test_the_control_finds_a_dtype_that_is_not_declared(judge, monkeypatch):
    narrow = dataclasses.replace(export.COMPILER, declaration={"dtypes": ["float32", "@int"]})
    monkeypatch.setattr(export, "COMPILER", narrow)
    script = "torch.compile(lambda x: x.to(torch.{}).float())(x)"
    assert judge(script.format("uint8"), layer="export")["verdict"] == "pass"
    assert "dtype float64" in judge(script.format("double"), layer="export")["detail"]
