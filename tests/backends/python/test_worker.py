import contextlib
import os
import pathlib
import sys
import traceback
from unittest import mock

import conformance_worker
import pytest
import torch
from conformance_worker.failures import describe_failure
from conformance_worker.process_state import ProcessState
from conformance_worker.protocol import UnavailableError, UsageError
from conformance_worker.torch_compile import TorchCompile
from conftest import Peer


@pytest.fixture(scope="module")
def aot_eager():
    return TorchCompile("aot_eager", {})


@pytest.fixture
def run(bridge, aot_eager):
    def run(notation, backend=aot_eager):
        case = bridge.ask(notation=notation)
        return backend.run(case, lambda stage, **more: None)

    return run


def test_the_protocol_survives_prints_and_reports_the_root_cause(bridge):
    folders = pathlib.Path(conformance_worker.__file__).parents[1], pathlib.Path(__file__).parent
    worker = Peer(
        [sys.executable, "-B", "-m", "conformance_worker"],
        {"backend": "dynamo:faulty_backend:refusing", "options": {}},
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))},
    )
    assert worker.welcome["environment"]["torch"] == torch.__version__
    case = bridge.ask(notation="def fn(x):\n  return x.sin()\nfn(random(float32, 2))")
    assert [worker.ask(**case), worker.read()] == [{"stage": "eager"}, {"stage": "compiled"}]
    failure = worker.read()["compiled"][0]["raised"]
    assert worker.close() == 0
    assert failure["type"] == "KeyError"
    assert failure["message"] == "no sin in faulty_backend.py"
    assert failure["origin"] == "faulty_backend.py:refusing"
    file, line = failure["source"].split(":")
    assert "raise KeyError" in (folders[1] / file).read_text().splitlines()[int(line) - 1]
    assert 'File "torch/_dynamo/' in failure["trace"]
    assert '"/' not in failure["trace"]


@pytest.mark.parametrize(
    ("backend", "options", "error", "message"),
    [
        ("dynamo:nothing", {}, UsageError, "no back end 'nothing'"),
        ("dynamo:no_such_module:f", {}, UsageError, "no module 'no_such_module'"),
        ("dynamo:faulty_backend:f", {}, UsageError, "has no function 'f'"),
        ("aot_eager", {"dynamic": "1"}, UsageError, "must be true or false, not '1'"),
        ("aot_eager", {"activation_memory_budget": "nan"}, UsageError, "from 0 to 1"),
        ("dynamo:faulty_backend:broken", {}, UnavailableError, "OSError: no compiler"),
    ],
)
def test_start_up_says_what_is_wrong(backend, options, error, message):
    with pytest.raises(error, match=message):
        TorchCompile(backend, options)


def test_a_compiled_run_observes_what_eager_does_and_leaves_nothing_behind(run):
    outcome = run("""
compile(view_replay_for_aliased_outputs="false", another_back_ends="switch")
weight = parameter(random(complex64, 3).grad())
def fn(z, k):
    z *= k
    return z * weight, z[1:]
backward(fn(random(complex64, 3), 2j))
set_grad_enabled(False)
""")
    assert "unsupported" not in outcome
    assert outcome["compiled"] == outcome["eager"]
    call, backward, _ = (step["observations"] for step in outcome["compiled"])
    assert [seen.get("aliases") for seen in call] == [None, "z_data", None, None]
    assert [seen["name"] for seen in backward] == ["weight_value"]
    assert torch.is_grad_enabled()
    assert torch._functorch.config.view_replay_for_aliased_outputs


@pytest.mark.parametrize(
    ("notation", "reason"),
    [
        ("def fn(x):\n  return x\nfn(random(float32))", "compiled no graph"),
        (
            'compile(enable_complex_wrapper="true")\n'
            "def fn(z):\n  return fft.fft(z)\nfn(random(complex64, 2))",
            "the complex wrapper lacks an operator",
        ),
        (
            "def fn(a, b):\n  a += 1\n  return a + b\nx = random(float32, 2)\nfn(x, x.view(int32))",
            "does not yet handle",
        ),
        (
            "def fn(x):\n  row = x.unfold(0, 2, 1)[0]\n  row *= 2\n  return x\n"
            "fn(random(float32, 3))",
            "internal overlap",
        ),
        (
            "def fn(a, b):\n  row = a.as_strided([1], [1])\n  row += b\n"
            "x = random(float32, 14)\n"
            "fn(x.as_strided([2, 2, 2], [9, 3, 1], 0), x.as_strided([1], [1], 10))",
            "non-compositional",
        ),
        (
            "compile(fullgraph=True)\ndef fn(x):\n  return nonzero(x).split(1)\n"
            "fn(values(int64, [1]))",
            "declines",
        ),
        (
            "compile(fullgraph=True)\ndef fn(z):\n  return add(z, z, alpha=z)\n"
            "fn(random(complex64))",
            "item NYI",
        ),
        (
            "def fn(x):\n  def f(a):\n    return add(a, a, alpha=x)\n"
            "  return cond(True, f, f, x)\nfn(random(float32))",
            "unless it is captured completely",
        ),
    ],
)
def test_what_was_not_compiled_is_unsupported(run, notation, reason):
    assert reason in run(notation)["unsupported"]


@pytest.mark.parametrize(
    ("call", "is_excused"), [("cond(x.sum() > 0, f, f, x)", True), ("linalg.cholesky(x)", False)]
)
def test_the_complex_wrapper_may_lack_only_a_combinator_of_the_programs(run, call, is_excused):
    outcome = run(f"""
compile(enable_complex_wrapper="true")
def fn(x, z):
    def f(a):
        return a.sin()
    return {call}, z.cos()
fn(random(float32, 1, 1, low=1, high=2), random(complex64, 1))""")
    assert "no rule registered" in outcome["compiled"][0]["raised"]["message"]
    assert ("unsupported" in outcome) == is_excused


@pytest.mark.parametrize(("channels", "verdict"), [(1, "invalid"), (2, "pass"), (3, "invalid")])
def test_a_batch_norm_that_would_read_past_its_weight_is_invalid(
    bridge, aot_eager, channels, verdict
):
    case = bridge.ask(
        notation="""
def fn(x, w):
    y, mean, scale = native_batch_norm(x, w, None, None, None, True, 0.5, 0.001)
    return y
fn(random(float32, 4, 2), random(float32, 2))"""
    )
    outcome = aot_eager.run(case, lambda stage, **more: None)
    program = case["program"]
    program["tensors"][1] |= {"sizes": [channels], "strides": [int(channels == 2)]}
    assert bridge.ask(program=program, outcome=outcome)["verdict"] == verdict


def test_under_fullgraph_only_a_graph_break_is_unsupported(run):
    declining = TorchCompile("dynamo:faulty_backend:declining", {})
    for body, backend in [("return z.real.sin()", {"backend": declining}), ("nan_to_num_(z)", {})]:
        notation = f"compile(fullgraph=True)\ndef fn(z):\n  {body}\nfn(random(complex64, 2))"
        outcome = run(notation, **backend)
        assert "unsupported" not in outcome
        assert "raised" in outcome["compiled"][0]


@pytest.mark.parametrize(
    ("untaken", "is_excused"),
    [("a * y", True), ("a.sum()", True), ("a.to(float64)", True), ("a * 2", False)],
)
def test_a_cond_excuses_a_failure_only_if_its_other_branch_is_broken(run, untaken, is_excused):
    notation = f"""
compile(dynamic=True)
def fn(x, y):
    def if_true(a):
        return a.cos()
    def if_false(a):
        return {untaken}
    return cond(x.size(0) > 2, if_true, if_false, x).sin()
fn(random(float32, 3), random(float32, 2))"""
    outcome = run(notation, TorchCompile("dynamo:faulty_backend:refusing", {}))
    assert "raised" in outcome["compiled"][0]
    assert ("not taken" in outcome.get("unsupported", "")) == is_excused


def test_a_module_with_a_number_can_be_frozen(run):
    outcome = run("""
compile(freezing="true")
factor = attribute(1.25)
def fn(x):
    return x * factor
fn(random(float32, 2))
""")
    assert outcome["compiled"] == outcome["eager"]


def test_random_numbers_are_those_of_eager(run):
    outcome = run("def fn(x):\n  return aten.rand_like(x)\nfn(random(float32, 2))")
    assert outcome["compiled"] == outcome["eager"]
    assert "next_draw" in outcome["eager"][0]


def test_settings_that_a_case_leaves_behind_are_put_back():
    state = ProcessState()
    torch.set_grad_enabled(False)
    torch.set_autocast_enabled("cpu", True)
    torch.set_default_dtype(torch.float64)
    torch.set_flush_denormal(True)
    torch._dynamo.config.specialize_int ^= True
    changed = torch._dynamo.config.specialize_int
    assert state.restore() == []
    assert torch.is_grad_enabled()
    assert not torch.is_autocast_enabled("cpu")
    assert torch.get_default_dtype() == torch.float32
    assert torch.tensor(1e-40) * 1 != 0
    assert torch._dynamo.config.specialize_int != changed


def test_a_custom_operator_does_not_inherit_the_signature_of_its_namesake():
    state = ProcessState()
    for schema, count in (("(Tensor x) -> Tensor", 1), ("(Tensor x, Tensor y) -> Tensor", 2)):
        torch.library.custom_op("conformance::operator", mutates_args=(), schema=schema)(torch.add)
        operator = torch.ops.conformance.operator.default
        assert torch.fx.operator_schemas.normalize_function(operator, (torch.ones(1),) * count)
        assert state.restore() == []


@contextlib.contextmanager
def another_kernel():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("sin", lambda x: x, "CPU")
        yield


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (torch.inference_mode, "inference mode"),
        (torch._subclasses.FakeTensorMode, "dispatch modes"),
        (lambda: torch.device("meta"), "function modes"),
        (torch.autograd.graph.save_on_cpu, "saved tensor hooks"),
        (another_kernel, "kernels"),
        (lambda: mock.patch("torch.sin"), "functions of torch"),
    ],
)
def test_what_cannot_be_put_back_is_named(change, name):
    state = ProcessState()
    with change():
        assert name in state.restore()
    assert state.restore() == []


def test_a_program_that_eager_refuses_is_not_compiled(run):
    outcome = run("def fn(x):\n  return x.imag\nfn(random(float32))")
    assert outcome["eager"][0]["raised"]["type"] == "RuntimeError"
    assert outcome["compiled"] == []


def test_an_error_on_fake_tensors_is_known_by_its_root_and_not_by_dynamos_account(run):
    outcome = run("def fn(z):\n  nan_to_num_(z)\n  return z\nfn(random(complex64, 2))")
    failure = outcome["compiled"][0]["raised"]
    assert failure["message"].startswith("Complex dtype is not supported for isneginf")
    assert failure["origin"] == "torch/_refs/__init__.py:isneginf"


def test_an_error_that_dynamo_only_quotes_is_known_without_its_tensors(run):
    outcome = run("""
compile(fullgraph=True)
def fn(x, a):
    with autocast(float16):
        y = add(x, 2j, alpha=a)
    return y
fn(random(float32, 2), random(float32))
""")
    assert outcome["compiled"][0]["raised"]["message"].startswith("TypeError(")


def test_a_cpp_error_is_known_by_its_first_diagnostic(tmp_path):
    from torch._inductor.cpp_builder import run_compile_cmd
    from torch._inductor.exc import CppCompileError

    (tmp_path / "kernel.cpp").write_text("#error first\n#error later\n")
    with pytest.raises(CppCompileError) as caught:
        run_compile_cmd("g++ -fsyntax-only kernel.cpp", cwd=str(tmp_path))
    failure = describe_failure(caught.value)
    assert (failure["type"], failure["message"]) == ("CppCompileError", "error: #error first")


def test_a_killed_cpp_compiler_is_told_from_one_that_complains(tmp_path):
    from torch._inductor.cpp_builder import run_compile_cmd
    from torch._inductor.exc import CppCompileError

    with pytest.raises(CppCompileError) as caught:
        run_compile_cmd("sh -c 'kill -9 $$'", cwd=str(tmp_path))
    assert describe_failure(caught.value)["message"] == "Killed signal terminated program sh"


@pytest.mark.parametrize(("backend", "named"), [("wrapped", "ValueError"), ("bare", "OSError")])
def test_a_failure_is_named_for_the_last_cause_that_a_script_prints(backend, named):
    def fail(*_):
        raise ValueError("no kernel") from OSError("No space left on device")

    function = torch.compile(torch.sin, backend=fail) if backend == "wrapped" else fail
    with pytest.raises(Exception, match="no kernel") as caught:
        function(torch.ones(1))
    failure = describe_failure(caught.value)
    assert failure["type"] == named
    assert f"{named}: {failure['message']}" in "".join(traceback.format_exception(caught.value))
    assert "No space left on device" in failure["trace"]


def test_an_objects_address_is_no_part_of_a_failure():
    assert (
        describe_failure(ValueError(f"{object()} at 0x10"))["message"] == "<object object> at 0x10"
    )


def test_a_second_process_loads_the_graph_that_the_first_compiled(run):
    inductor = TorchCompile("inductor", {})
    program = "def fn(x):\n  return x * 3\nbackward(fn(values(float32, [1, 2]).grad()))"
    for switch, hits in (("false", 0), ("true", 2)):
        outcome = run(f'compile(second_process="{switch}")\n{program}', inductor)
        counts = torch._dynamo.utils.counters["inductor"]
        assert (counts["fxgraph_cache_hit"], counts["fxgraph_cache_miss"]) == (hits, 0)
        assert outcome["compiled"] == outcome["eager"]
