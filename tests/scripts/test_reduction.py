"""The edits of a user's script. A test on the text stands in for the compiler."""

import ast
import json
import os
import random
import textwrap
from pathlib import Path

import pytest
import torch
from conformance_scripts.reduction.__main__ import answer
from conformance_scripts.reduction.draft import Draft
from conformance_scripts.reduction.edits import EDITS
from conformance_scripts.reduction.survey import Survey
from conformance_scripts.script import Script

MODEL = '''
    from __future__ import annotations
    import torch
    from torch import nn

    class Block(nn.Module):
        """Quotes: \'\'\' \\""" \\\\ and é."""
        def __init__(self, width):
            super().__init__()
            self.linear, self.activation = nn.Linear(width, width), nn.Tanh()

        def forward(self, x):
            if x.dim() > 2:
                x = x.flatten(1)
            else:
                x = x + 1
            return self.activation(self.linear(x)) * 2
    '''
TRAINING = """
    import sys, os, torch
    from nets.model import Block
    width = int(sys.argv[2]) if sys.argv[1:] else 4
    model = torch.nn.Sequential(*[Block(width) for _ in range(3)], torch.nn.ReLU())
    fast = torch.compile(model, dynamic=False)
    for step in range(5):
        with torch.enable_grad():
            fast(torch.randn(16, width)).sum().backward()
    """


def in_child(function):
    """What it returns in a fork, or None if that ends first."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            torch.set_num_threads(1)
            os.write(writing, json.dumps(function()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as replies:
        reply = replies.read()
    os.waitpid(child, 0)
    return json.loads(reply or "null")


def survey(folder, source, *arguments):
    (folder / "nets").mkdir(exist_ok=True)
    (folder / "nets/model.py").write_text(textwrap.dedent(MODEL))
    (folder / "train.py").write_text(textwrap.dedent(source))

    script = Script(str(folder / "train.py"), arguments)
    return in_child(lambda: Survey(script, "").run()["draft"])


def run(script, folder):
    """The class and the sizes of the input of what is compiled, for each call."""
    (folder / "away").mkdir(exist_ok=True)
    (folder / "away/train.py").write_text(script)

    def calls():
        seen = []

        def compile(function, **_options):
            name = type(getattr(function, "__self__", function)).__name__
            return lambda x: seen.append([name, *x.shape]) or function(x)

        torch.compile = compile
        ending = Script(str(folder / "away/train.py")).run()
        return ending.cause if ending else seen

    return in_child(calls)


def edited(draft, name, begin=0, end=1000):
    return answer({"do": "edit", "draft": draft, "edit": name, "begin": begin, "end": end})


def reduced(draft, fails):
    """One site at a time, until no edit keeps the failure."""
    for _ in range(20):
        before = draft
        for name in EDITS:
            site = 0
            while site < (reply := edited(draft, name, site, site + 1))["sites"]:
                if "draft" in reply and fails(reply["script"]):
                    assert reply["draft"] != draft, name
                    draft = reply["draft"]
                else:
                    site += 1
        if draft == before:
            return draft
    pytest.fail("the search does not end")


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    return survey(tmp_path_factory.mktemp("user"), TRAINING, "--width", "160")


def test_a_draft_stands_alone_with_its_arguments_and_own_modules(draft, tmp_path):
    shown = answer({"do": "show", "draft": draft})
    assert run(shown["script"], tmp_path) == [["Sequential", 16, 160]] * 5
    assert shown["left"].endswith("statements, 10 layers")


def test_a_descent_compiles_one_layer_and_a_cut_makes_that_small(draft, tmp_path):
    replies = [edited(draft, "descend", n, n + 1) for n in range(edited(draft, "descend")["sites"])]
    paths = [Draft.loads(reply["draft"]).only for reply in replies]
    assert paths == ["3", "0.activation", "0.linear", "0", "1", "2"]
    assert run(replies[2]["script"], tmp_path) == [["Linear", 16, 160]] * 5
    cut = edited(replies[2]["draft"], "cut the layer", 0, 1)
    assert run(cut["script"], tmp_path) == [["Linear", 8, 8]]
    (place,) = answer({"do": "locate", "draft": cut["draft"], "places": [["", "", 0]]})["places"]
    assert (place["layer"], Path(place["file"]).name, place["line"]) == ("0.linear", "model.py", 17)


def test_a_library_model_loses_layers_though_its_source_stays(tmp_path):
    source = """
        import torch
        torch.compile(torch.nn.TransformerEncoderLayer(4, 2, 4))(torch.ones(3, 1, 4))
        """
    reply = edited(survey(tmp_path, source), "skip layers")
    assert {"norm1", "linear2"} <= set(Draft.loads(reply["draft"]).skipped)
    assert run(reply["script"], tmp_path) == [["TransformerEncoderLayer", 3, 1, 4]]


def test_what_is_left_keeps_its_line_in_the_users_file(draft):
    last = reduced(draft, lambda text: ".flatten(" in text and "def edit_models" not in text)
    script = answer({"do": "show", "draft": last})["script"]
    assert len(script.splitlines()) <= 10 and "provide_modules" not in script
    number = next(n for n, line in enumerate(script.splitlines(), 1) if ".flatten(" in line)
    request = {"do": "locate", "draft": last, "places": [["", "/any/train.py", number]]}
    (place,) = answer(request)["places"]
    assert (Path(place["file"]).name, place["line"]) == ("model.py", 14)


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_edits_gives_python_whose_lines_the_guard_does_not_move(draft, seed):
    chance = random.Random(seed)
    for _ in range(25):
        begin = chance.randrange(6)
        reply = edited(draft, chance.choice(list(EDITS)), begin, begin + chance.randint(1, 3))
        if "draft" in reply:
            compile(ast.parse(reply["script"]), "draft", "exec")
            assert reply["script"].count("\n") == reply["guarded"].count("\n")
            draft = reply["draft"]
            assert Draft.loads(draft).dumps() == draft


@pytest.mark.parametrize(
    "action", ["shutil.rmtree({}, ignore_errors=True)", "torch.save(1, {} + '/precious')"]
)
def test_an_edit_cannot_turn_a_write_against_another_file(action, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    (tmp_path / "home/runs").mkdir(parents=True)
    (tmp_path / "home/precious").write_text("kept")
    source = f"""
        import os, shutil, torch
        home = {str(tmp_path / "home")!r}
        {action.format("os.path.join(home, 'runs')")}
        torch.compile(torch.sin)(torch.ones(2))
        """
    draft = survey(tmp_path, source)
    assert run(answer({"do": "show", "draft": draft})["guarded"], tmp_path) is not None
    scripts = [edited(draft, "keep first operands", n, n + 1).get("guarded", "") for n in range(3)]
    (harmful,) = [script for script in scripts if action.format("home") in script]
    assert run(harmful, tmp_path) is None
    assert (tmp_path / "home/precious").read_text() == "kept"
