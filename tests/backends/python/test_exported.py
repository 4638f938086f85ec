"""What the compilers that are reached through torch.export share."""

import dataclasses
import sys

import pytest
import torch
from conformance_worker.exported import backend, export, find_compiler
from conformance_worker.exported.compiler import DeclinedError
from conformance_worker.exported.operators import all_but
from conformance_worker.protocol import UnavailableError, UsageError

RESIZED = """
compile(dynamic=True)
def fn(x, v):
    return (x * v).reshape([-1, 2]), x.sum([0]).item()
fn(random(float32, 4), 2)
fn(random(float32, 8), 2)
fn(random(float32, 8), 3)
"""
STATEFUL = """
compile(fullgraph=True)
w = values(float32, [1, 2])
weight = parameter(w)
shift = global(2)
def fn(x):
    x += 1
    return x * weight + shift
x = values(float32, [3, 4])
fn(x)
fn(x)
shift = 3
fn(x)
w.copy_(values(float32, [5, 6]))
fn(x)
"""
WRITES_BUFFER = """
total = buffer(values(float32, [1, 2]))
def fn(x):
    total.add_(x)
    return x.sin()
fn(values(float32, [3, 4]))
"""
CATCHES = """
def fn(x):
    y = x.sin()
    try:
        if {}:
            raise RuntimeError
    except RuntimeError:
        y = y.cos()
    return y
fn(values(float32, [1, 2]))
"""
NEEDS_LAYOUT = "def fn(x):\n  return x.t().view([6])\nfn(random(float32, 2, 3).t())"
CHAIN = """
def fn(x):
    y, order = x.sin().sort()
    return y.abs().exp().sin(), order
fn(values(float32, [2, 1, -3]))
"""
SINE = "def fn(x):\n  return x.sin()\nfn(values(float32, [1, 2]))"


@pytest.fixture
def worker(monkeypatch):
    """Makes a worker whose compiler is `export` with some changes."""
    # These are for a process that lives long.
    monkeypatch.setattr(backend.gc, "freeze", lambda: None)
    monkeypatch.setattr(backend.Exported, "_prove_compiler", lambda self: None)

    def make(options=(), **changes):
        compiler = dataclasses.replace(export.COMPILER, **changes)
        monkeypatch.setattr(backend, "find_compiler", lambda name: compiler)
        return backend.Exported(compiler.name, dict(options))

    return make


def judge(bridge, worker, notation):
    request = bridge.ask(notation=notation)
    outcome = worker.run(request, lambda stage, **details: None)
    return bridge.ask(program=request["program"], outcome=outcome)


@pytest.mark.parametrize(
    ("notation", "exports"), [(RESIZED, 2), (STATEFUL, 3)], ids=["sizes", "state"]
)
def test_a_program_serves_later_calls_while_it_fits_them(bridge, worker, notation, exports):
    programs = []

    def counted(program):
        programs.append(program)
        return export.saved_and_loaded(program)

    assert judge(bridge, worker(layers={"export": counted}), notation)["verdict"] == "pass"
    assert len(programs) == exports


def test_a_module_keeps_the_structure_of_its_arguments_and_results():
    class Model(torch.nn.Linear):
        def forward(self, pair, *, scale):
            return {"sum": super().forward(pair[0] + pair[1]) * scale, "rest": [None, 3]}

    model, pair = Model(2, 2), (torch.ones(2), torch.ones(2))
    compiled = find_compiler("export").compile(model, layer="tracing")
    result = compiled(pair, scale=0.5)
    assert result["rest"] == [None, 3]
    assert torch.equal(result["sum"], model(pair, scale=0.5)["sum"])
    assert model.training


def test_a_write_to_state_is_declined(bridge, worker):
    assert "state" in judge(bridge, worker(), WRITES_BUFFER)["detail"]


def test_a_refusal_counts_even_if_the_program_catches_it(bridge, worker):
    tracing = worker(layers={"export": export.traced})
    assert "depends on data" in judge(bridge, tracing, CATCHES.format("x.sum() < 0"))["detail"]
    assert judge(bridge, tracing, CATCHES.format("True"))["verdict"] == "pass"


def test_a_size_that_depends_on_data_excuses_only_the_tracer(bridge, worker):
    def folds_constants(program):
        with torch._subclasses.FakeTensorMode():
            torch.ones(2).nonzero()

    judgement = judge(bridge, worker(layers={"vendor": folds_constants}), SINE)
    assert judgement["failure"]["type"] == "DynamicOutputShapeException"


def test_a_layout_is_an_excuse_only_where_the_program_needs_it(bridge, worker):
    def broken(program):
        raise KeyError("node_7 is lost")

    of_values = worker(layers={"vendor": broken}, promises={}, noise=r"node_\d+ ")
    assert "layout" in judge(bridge, of_values, NEEDS_LAYOUT)["detail"]
    judgement = judge(bridge, of_values, SINE)
    assert (judgement["verdict"], judgement["failure"]["message"]) == ("crash", "is lost")


def test_a_refusal_is_heard_among_the_causes_of_an_error(bridge, worker):
    def declines(program):
        raise RuntimeError("it failed") from DeclinedError("no aten.sin")

    judgement = judge(bridge, worker(layers={"vendor": declines}), SINE)
    assert (judgement["verdict"], judgement["detail"]) == ("unsupported", "no aten.sin")


@pytest.mark.parametrize("wrong", ["sin", "abs", "exp"])
def test_only_with_the_wrong_operator_off_does_a_program_pass(bridge, worker, wrong):
    def faulty(program):
        module = program.module()
        for node in module.graph.nodes:
            if node.target is getattr(torch.ops.aten, wrong).default:
                node.target = torch.ops.aten.cos.default
        module.recompile()
        return module

    vendor = worker(layers={"vendor": faulty})
    request = bridge.ask(notation=CHAIN)
    parts = [
        part["name"] for part in vendor.run(request | {"parts": True}, lambda stage: None)["parts"]
    ]
    assert parts == [f"translation of aten.{name}" for name in ("sin", "sort", "abs", "exp")]
    for part in parts:
        outcome = vendor.run(request | {"off": [part]}, lambda stage: None)
        verdict = bridge.ask(program=request["program"], outcome=outcome)["verdict"]
        assert verdict == ("pass" if part.endswith(wrong) else "mismatch"), part


def test_export_is_the_control_of_every_other_compiler(worker):
    declared = worker(layers={"vendor": export.traced}).declaration()
    assert (declared["control"], declared["layers"]) == ("export", ["export", "vendor"])


def test_a_reproducer_fails_by_itself_while_the_fault_is_there(bridge, worker, monkeypatch):
    program = bridge.ask(notation="compile(fullgraph=True)\n" + SINE)["program"]
    wrong = {"position": 0, "eager": 0.84, "compiled": 0.54, "precise": 0.84, "tolerance": 1e-6}
    discrepancy = {"check": "value", "role": "output", "name": "0", "elements": [wrong]}
    judgement = {"verdict": "mismatch", "step": 0, "discrepancy": discrepancy | {"wrong_count": 1}}
    rules = worker().declaration()["reports"]
    script = bridge.ask(program=program, judgement=judgement, backend="export", rules=rules)
    assert "compile_function(fn, strict=True)" in script
    assert "conformance" not in script

    def run():
        try:
            exec(script, {"__name__": "__main__"})
        finally:
            torch.set_default_dtype(torch.float32)

    run()
    other = torch.export.export(torch.nn.Tanh(), (torch.ones(2),))
    monkeypatch.setattr(torch.export, "load", lambda file: other)
    with pytest.raises(AssertionError, match="close"):
        run()


def test_a_bad_option_is_the_users_error(worker):
    with pytest.raises(UsageError, match="'strict' must be true or false, not 'very'"):
        worker({"strict": "very"})


def test_a_missing_compiler_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UnavailableError, match=r"`\./dev target onnx` installs it"):
        find_compiler("onnx")


def test_each_of_aotis_packages_runs_its_own_model_on_the_fast_toolchain():
    compiler, x = find_compiler("aoti"), torch.arange(3.0)
    functions = [lambda t: t * 2 + x, lambda t: t.flip(0) - 1]
    with compiler.surroundings({}, lambda stage, **details: None) as answer:
        compiled = [compiler.compile(function) for function in functions]
        for _ in range(2):
            assert [each(x).tolist() for each in compiled] == [[0, 3, 6], [1, 0, -1]]
    assert answer == {"fast_toolchain": True}


def test_only_a_value_that_the_compiler_cannot_hold_is_an_excuse(bridge, worker):
    def objection(tensor):
        return "too large" if tensor.abs().max() > 99 else None

    narrow = worker(layers={"vendor": lambda program: torch.neg}, objection=objection)
    square = "def fn(x):\n  return (x * x) / x\nfn(values(float32, [{}]))"
    assert judge(bridge, narrow, square.format(10))["detail"] == "too large"
    assert judge(bridge, narrow, square.format(9))["verdict"] == "mismatch"


def test_an_operator_is_lacking_unless_it_is_translated_or_made_of_others():
    lacking = set(all_but(["sin"]))
    assert {"!aten.cos", "!aten.lgamma"} <= lacking
    assert not {"!aten.sin", "!aten.sin_", "!aten.square", "!aten.hardswish"} & lacking


def test_tensorrt_says_that_it_needs_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UnavailableError, match="needs an NVIDIA GPU"):
        find_compiler("tensorrt")
