"""A vendor's back end for torch.compile: its refusals, and its declaration."""

import sys
import types

import pytest
import sympy
import torch
from conformance_worker.protocol import UsageError
from conformance_worker.torch_compile import TorchCompile
from torch._dynamo.backends.common import aot_autograd

NAME = "dynamo:vendor_under_test:backend"
SIN = "def fn(x):\n  return x.sin()\n"
ONCE = "fn(random(float32, 2))"


@pytest.fixture
def start(monkeypatch):
    def start(function, given=None, **declaration):
        def backend(graph, inputs, **keywords):
            has_sin = any(node.target in ("sin", torch.sin) for node in graph.graph.nodes)
            return function(graph, inputs, **keywords) if has_sin else graph.forward

        backend.conformance = declaration
        module = types.SimpleNamespace(backend=backend, lower=refuse)
        monkeypatch.setitem(sys.modules, "vendor_under_test", module)
        return TorchCompile(NAME, given or {})

    return start


@pytest.fixture
def run(bridge):
    def run(worker, notation, **keys):
        return worker.run(bridge.ask(notation=notation) | keys, lambda stage, **details: None)

    return run


def accept(graph, inputs):
    return graph.forward


def refuse(*arguments):
    raise NotImplementedError("no sine here\nand more words")


@pytest.mark.parametrize(
    ("function", "steps"),
    [
        (refuse, ONCE),
        (lambda graph, inputs: refuse, ONCE),
        (
            aot_autograd(fw_compiler=accept, bw_compiler=refuse),
            "backward(fn(random(float32, 2).grad()))",
        ),
    ],
)
def test_a_back_end_declines_when_it_compiles_or_runs(start, run, function, steps):
    assert run(start(function), SIN + steps)["unsupported"] == "no sine here"


def test_a_refusal_is_not_taken_for_the_error_that_a_step_expects(start, run):
    program = "def fn(x, n):\n  return x.sin(), n // (n - n)\n"
    outcome = run(start(refuse), program + "raises(fn(random(float32, 2), random(int32, 1)))")
    assert (outcome["unsupported"], outcome["compiled"]) == ("no sine here", [])


@pytest.mark.parametrize(
    "fail",
    [
        lambda: torch.nn.Module()(),
        lambda: torch.ones(1).bitwise_not(),
        lambda: sympy.Set().inf,
    ],
)
def test_a_not_implemented_error_of_pytorchs_is_a_crash(start, run, fail):
    outcome = run(start(lambda graph, inputs: lambda x: fail()), SIN + ONCE)
    assert "unsupported" not in outcome
    assert outcome["compiled"][0]["raised"]["type"] == "NotImplementedError"


def test_symbolic_sizes_are_kept_from_a_back_end_that_does_not_promise_them(start, run):
    worker = start(accept, promises={"dynamic_sizes": False})
    outcome = run(worker, SIN + ONCE + "\nfn(random(float32, 3))")
    assert "dynamic_sizes" in outcome["unsupported"]
    assert "observations" in outcome["compiled"][0]


def test_a_declaration_reaches_the_greeting_and_requests_the_function(start, run):
    seen = []

    def function(graph, inputs, options):
        seen.append(options)
        return graph.forward

    lower = "dynamo:vendor_under_test:lower"
    worker = start(
        function,
        {"level": "3", "another": "1"},
        operators=[torch.ops.aten.add.Tensor, torch.sin],
        dtypes={torch.float32},
        layers=["aot_eager", lower],
        control="aot_eager",
        options=["level"],
        parts=["fusion"],
        environment={"vendor": "2"},
    )
    declared = worker.declaration()
    assert (declared["operators"], declared["dtypes"]) == (
        ["aten.add.Tensor", "sin"],
        ["torch.float32"],
    )
    assert declared["layers"] == ["dynamo:eager", "aot_eager", lower, NAME]
    assert (declared["control"], declared["environment"]["vendor"]) == ("aot_eager", "2")
    assert "level" in declared["options"] and "parts" in declared["answers"]
    assert run(worker, SIN + ONCE, parts=True)["parts"] == [{"name": "fusion"}]
    run(worker, SIN + ONCE, off=["fusion"])
    assert seen == [{"level": 3}, {"level": 3, "off": ["fusion"]}]
    assert run(worker, SIN + ONCE, layer=lower)["unsupported"] == "no sine here"


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ({"operator": ["add"]}, "declares 'operator'; it can declare promises"),
        ({"operators": "add"}, "must be a list of strings"),
        ({"promises": {"gradient": False}}, "for any of gradients"),
        ({"time_limit": 0}, "above 0"),
        ({"layers": ["frontend"]}, "must be a back end of torch.compile"),
        ({"control": "inductor"}, "must be one of dynamo:eager"),
    ],
)
def test_a_bad_declaration_is_a_usage_error(start, declaration, message):
    with pytest.raises(UsageError, match=message):
        start(accept, **declaration).declaration()


@pytest.mark.parametrize(
    ("backend", "control"),
    [(accept, "dynamo:eager"), (aot_autograd(fw_compiler=accept), "aot_eager")],
)
def test_the_control_is_the_last_layer_of_pytorch_that_it_uses(monkeypatch, backend, control):
    monkeypatch.setitem(sys.modules, "vendor_under_test", types.SimpleNamespace(backend=backend))
    assert TorchCompile(NAME, {}).declaration()["control"] == control
