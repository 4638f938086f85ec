"""What the recorder makes of a script. Without a catalogue, each operator is a plain ATen call."""

import ast
import json
import operator
import os
import random
import struct
import textwrap
from unittest import mock

import pytest
import torch
import torch._dynamo
from conformance_scripts.capture import numbers
from conformance_scripts.capture.session import Session
from conformance_scripts.script import Script
from conformance_worker.protocol import UsageError

PRELUDE = "import torch\nfrom torch import nn\nfrom torch.utils.checkpoint import checkpoint\n"


@pytest.fixture
def capture(tmp_path, monkeypatch):
    def capture(source):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(source))
        if (child := os.fork()) == 0:
            try:
                torch.set_num_threads(1)
                session = Session(Script("script.py"), {})
                (tmp_path / "reply.json").write_text(json.dumps(session.reply(session.run())))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return json.loads((tmp_path / "reply.json").read_text())

    return capture


def outline(block):
    """Such as `autocast(mm) sin`."""
    words = []
    for statement in block:
        inner = "".join(f"({outline(body)})" for body in statement["blocks"])
        words.append(
            statement["op"].removeprefix("py.").removeprefix("aten.").partition(".")[0] + inner
        )
    return " ".join(words)


def outlines(reply):
    assert not {"refusal", "stop", "error"} & reply.keys(), reply
    return [outline(function["body"]) for function in reply["program"]["functions"]]


KEPT = {
    "to to to": """
        torch.compile(lambda x: x.to(x.device).to("cpu", torch.half).to(dtype=int))(torch.ones(2))
        """,
    "autocast(mm autocast(mm) no_grad(sin))": """
        def f(x):
            y = x.mm(x)
            with torch.autocast("cpu", enabled=False):
                x = x.mm(x)
            with torch.no_grad():
                return x.sin(), y
        with torch.autocast("cpu"):
            torch.compile(f)(torch.eye(2))
        """,
    "inference_mode(sin)": """
        with torch.inference_mode():
            torch.compile(torch.sin)(torch.ones(2))
        """,
    "enable_grad(sin)": """
        with torch.no_grad():
            torch.compile(torch.enable_grad()(lambda x: x.sin()))(torch.ones(2, requires_grad=True))
        """,
    "def(sin relu_ return) checkpoint def(cos return) checkpoint": """
        def f(x):
            y = checkpoint(lambda x: x.sin().relu_(), x, use_reentrant=False)
            return checkpoint(torch.cos, y, use_reentrant=True)
        torch.compile(f)(torch.ones(2, requires_grad=True)).sum().backward()
        """,
    "neg truediv add pow": """
        torch.compile(lambda x, s: x.pow(-s / 2 + 1))(torch.ones(2), 0.5)
        """,
    "size floordiv slice view": """
        x = torch.ones(6, 2)
        torch._dynamo.mark_dynamic(x, 0)
        torch.compile(lambda x: x[: x.shape[0] // 2].view(-1))(x)
        """,
    "size mul view": """
        f = torch.compile(lambda x: x.view(x.size(0) * x.size(1)))
        f(torch.ones(3, 2)), f(torch.ones(4, 2))
        """,
    "view": "torch.compile(lambda x: x.view(x.size(0) * x.size(1)))(torch.ones(3, 2))",
    "tan": "torch._dynamo.optimize('eager', nopython=True)(torch.tan)(torch.ones(2))",
    "sin graph_break cos": """
        from torch._dynamo import graph_break
        torch.compile(lambda x: (x.sin(), graph_break(), x.cos()))(torch.ones(2))
        """,
}


@pytest.mark.parametrize("expected", KEPT)
def test_the_program_keeps_what_the_format_can_say(capture, expected):
    assert outlines(capture(KEPT[expected])) == [expected]


NOTED = {
    "writes to outer tensors": """
        f = torch.compile(lambda x: checkpoint(nn.BatchNorm1d(2), x, use_reentrant=False))
        f(torch.eye(2))
        """,
    "goes without its context_fn": """
        from contextlib import nullcontext
        modes = dict(use_reentrant=False, context_fn=lambda: (nullcontext(), nullcontext()))
        torch.compile(lambda x: checkpoint(torch.sin, x, **modes))(torch.ones(2))
        """,
    "a call that a backward pass makes": """
        x = torch.ones(2, requires_grad=True)
        checkpoint(torch.compile(torch.sin), x, use_reentrant=False).sum().backward()
        """,
    "the bounds on the sizes of x": """
        torch._dynamo.mark_dynamic(x := torch.ones(4), 0, min=2, max=9)
        torch.compile(lambda x: x.sin())(x)
        """,
    "without torch._inductor.config.post_grad_custom_post_pass": """
        torch.compile(torch.sin, options={"post_grad_custom_post_pass": print})(torch.ones(2))
        """,
    "without use_deterministic_algorithms": """
        torch.use_deterministic_algorithms(True)
        torch.compile(torch.sin)(torch.ones(2))
        """,
    "asks whether it is compiled": """
        torch.compile(lambda x: x + torch.compiler.is_compiling())(torch.ones(2))
        """,
    "keeps from the compiler": """
        torch.compile(lambda x: torch.compiler.disable(lambda: x.sin())())(torch.ones(2))
        """,
    "only Python reads n": "torch.compile(lambda x, n: x.sin() if n else x)(torch.ones(2), 1)",
    "whose source is not seen": """
        torch.compile(torch.jit.trace(torch.sin, torch.ones(2)))(torch.ones(2))
        """,
}


@pytest.mark.parametrize("words", NOTED)
def test_what_is_dropped_gets_a_note(capture, words):
    reply = capture(NOTED[words])
    assert "checkpoint" not in outlines(reply)[0] or "context_fn" in words
    assert reply["departs"] == ("compile" in words)
    assert [note for note in reply["notes"] if words in note and note.startswith("script.py:")]


def test_the_script_does_what_it_does_without_the_recorder(capture):
    reply = capture(
        """
        import copy
        attend, x = nn.MultiheadAttention(4, 2, batch_first=True).eval(), torch.randn(3, 5, 4)
        with torch.no_grad():
            torch.compile(lambda: attend(x, x, x)[0].view(-1))()
        assert torch.compile(lambda x, n: type(n) is type(x.shape[0]) is int)(x, 2)
        count, sizes = torch.compile(lambda x: (x.numel(), copy.deepcopy([x.size(0)])))(x)
        assert type(count) is type(sizes[0]) is int
        twin = copy.deepcopy(torch.compile(nn.Linear(4, 1, bias=False)))
        nn.init.zeros_(twin.weight)
        assert not twin(x).any()
        assert torch.cond(torch.tensor(True), lambda x: -x, lambda x: x.abs(), (x,)).equal(-x)
        """
    )
    assert outlines(reply)[0] == "_native_multi_head_attention view"


@pytest.mark.parametrize(
    ("source", "refusal"),
    [
        ("torch.vmap(torch.compile(torch.sin))(torch.ones(2))", "transforms of torch.func"),
        ("torch.compile(torch.vmap(lambda x: x.add_(1)))(torch.ones(2))", "a helper that writes"),
        (
            "torch.compile(torch.func.grad(lambda x: (x, x), has_aux=True))(torch.ones(()))",
            "cannot hold grad with has_aux",
        ),
        ("torch.compile(nn.Linear(4100, 4100))(None)", "the limit of 64 MiB in all, with 65 MiB"),
        ("torch.compile(abs)(torch.empty(1 << 28))", "script.py:4: the tensors exceed the limit"),
        (
            "import conformance_scripts.capture.tracer as tracer; tracer.reads_data = None\n"
            "try: torch.compile(torch.sin)(torch.ones(2))\nexcept TypeError: pass",
            "the recorder failed, through no fault of the script: TypeError",
        ),
    ],
)
def test_a_refusal_ends_the_run_and_names_its_cause(capture, source, refusal):
    assert refusal in capture(source + "\nopen('went on', 'w')")["refusal"]
    assert not os.path.exists("went on")


def test_a_backward_that_writes_makes_the_program_less_than_the_script(capture):
    reply = capture(
        """
        class Reverse(torch.autograd.Function):
            forward = staticmethod(lambda context, x: x.clone())
            backward = staticmethod(lambda context, gradient: gradient.clone().neg_())
        torch.compile(Reverse.apply)(torch.ones(2, requires_grad=True))
        """
    )
    assert (outlines(reply), "stands in for ReverseBackward" in reply["cut"]) == (["clone"], True)


def test_objects_give_state_its_names_and_what_a_call_leaves_in_them_is_a_result(capture):
    program = capture(
        """
        import types
        cache = types.SimpleNamespace(keys=[torch.ones(2)])
        torch.compile(lambda cache: cache.keys.append(cache.keys[0].sin()))(cache)
        """
    )["program"]
    assert [state["name"] for state in program["state"]] == ["cache_keys_0"]
    assert program["functions"][0]["returns"] == ["t1"]


def test_a_cotangent_is_only_what_comes_from_outside(capture):
    program = capture(
        """
        import dataclasses
        Pair = dataclasses.make_dataclass("Pair", ["y", "z"])
        x = torch.zeros(2, requires_grad=True)
        pair = torch.compile(lambda x: Pair(y := x.exp(), y * 3))(x)
        torch.autograd.grad([pair.y, pair.z], x, [torch.tensor([1.0, 2]), torch.tensor([5.0, 7])])
        """
    )["program"]
    storage_of = {tensor["name"]: tensor["storage"] for tensor in program["tensors"]}
    data = {storage["name"]: bytes.fromhex(storage["bytes"]) for storage in program["storages"]}
    cotangents = [data[storage_of[name]] for name in program["steps"][1]["cotangents"]]
    assert [struct.unpack("2f", item) for item in cotangents] == [(1, 2), (5, 7)]


def test_a_followed_number_calculates_as_a_plain_one():
    def outcome(calculate, *operands):
        try:
            return repr(calculate(*operands))
        except (ArithmeticError, TypeError) as error:
            return type(error)

    def listener(_name, _operands, result):
        return numbers.follow(result, listener)

    choices = random.Random(0)
    values = [0, 1, -3, 7, 0.0, -0.0, 0.5, -2.5, 1e300, float("inf"), 1 - 2j, True, [1], "a"]
    names = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "eq"]
    for _ in range(3000):
        calculate, plain = getattr(operator, choices.choice(names)), choices.choices(values, k=2)
        mixed = [
            numbers.follow(n, listener) if numbers.can_follow(n) and choices.random() < 0.7 else n
            for n in plain
        ]
        assert outcome(calculate, *mixed) == outcome(calculate, *plain), (calculate, plain)


def test_each_operator_has_its_layer_and_line(capture):
    reply = capture(
        """
        class Gate(nn.Module):
            def forward(self, x):
                return x.sigmoid()
        model = torch.compile(nn.Sequential(nn.Tanh(), nn.Sequential(Gate())))
        model(torch.ones(2))
        torch.compile(torch.sin)(torch.ones(2))
        """
    )
    origins = [(row["result"], row["layer"], row["line"]) for row in reply["origins"]]
    assert origins == [("t1", "0", 9), ("t2", "1.0", 7), ("t3", "", 10)]
    assert {row["file"] for row in reply["origins"]} == {os.path.abspath("script.py")}


def test_a_parser_error_without_words_is_explained():
    out_of_memory = mock.patch.object(ast, "parse", side_effect=MemoryError)
    with pytest.raises(UsageError, match="it is nested too deeply"), out_of_memory:
        Script("script.py", text="")
