"""A reproducer fails, in the right way, exactly while the fault is there."""

import os
import runpy
import subprocess
import sys
import traceback

import faulty_backend
import pytest
import torch._dynamo
from conformance_worker.declaration import declare
from conformance_worker.tensors import Memory, describe

BACKEND = "dynamo:faulty_backend:backend"

PRODUCT = """
def fn(z):
    return z * (0.5 - 2j)
backward(fn(values(complex64, [[2, 4j], [1, 1]]).grad()))
"""
# Its names are those that a reproducer would like to use itself.
MODULE = """
weight = parameter(values(float32, [1, 2]).grad())
expected = buffer(values(float32, [0, 0]))
os = global(2)
def run(actual):
    return actual * weight * os + expected, actual == 0
model = values(float32, [3, 4])
run(model)
set_grad_enabled(False)
os = 3
expected = values(float32, [1, 1])
model.copy_(values(float32, [5, 6]))
run(model)
"""
HELD = """
compile(restart_between_calls="true", mark_unbacked.x="0", threads="2", mode="max-autotune")
shift = class_attribute(2)
table = submodule(values(float32, [1, 2]))
def fn(x):
    return x * table + shift
x = values(float32, [3, 4])
fn(x)
shift = 8
table = values(float32, [2, 2])
fn(x)
"""
AROUND = """
compile(transforms_around_calls="true")
def fn(wrap):
    def each(row):
        return row * 2
    return vmap(each, wrap)
fn(values(float32, [[1, 2]]))
"""
NEGATION = "def fn(x):\n  return -x\nfn(values({}))"
WRITE = "def fn(a):\n  a += 1\nfn(values(int64, [9007199254740992, 1]))"
VIEW = "def fn(a):\n  return a.t()\nfn(random(float32, 3, 2)[1:])"
TWINS = "def fn(a):\n  return a.sin(), a.sin()\nfn(random(float32, 3, 2))"
DROPOUT = """
x = random(float32, 2, 40).grad()
def fn(x):
    return aten.dropout(x, 0.5, True)
out = fn(x)
fn(x)
backward(out)
"""
# What a NaN becomes as an integer is undefined.
UNDEFINED = "def fn(x):\n  return x.to(int32)\nfn(values(float32, [1, nan]))"
ARGMAX = "def fn(x):\n  return (-x).argmax()\nfn(values(float32, [1, 2]))"
# The second row is a tie.
ROWS = "def fn(x):\n  a, b = x.max(-1)\n  return b\nfn(values(float32, [[2, 1], [1, 1]]))"
DIVISION = "def fn(a):\n  return 7 // a\nraises(fn(values(int64, [0])))"


def mismatch(check, role="output", name="0", step=0, element=None, **more):
    discrepancy = {"check": check, "role": role, "name": name, "wrong_count": 1, **more}
    if element:
        eager, compiled, tolerance = element
        wrong = {"eager": eager, "compiled": compiled, "precise": eager, "tolerance": tolerance}
        discrepancy["elements"] = [{"position": 0, **wrong}]
    return {"verdict": "mismatch", "step": step, "discrepancy": discrepancy}


def number(real, imag):
    return {"complex": [real, imag]}


NAN, ZERO = {"float": "nan"}, {"float": "-0.0"}
FIRST, DRAWS = {"step": 0, "name": "0"}, {"draws": True}
MISMATCHES = [
    ("twins", TWINS, mismatch("shared outputs", name="1", other=FIRST)),
    ("no_gradient", PRODUCT, mismatch("requires grad")),
    ("value", DROPOUT, mismatch("value", step=1, element=(0.0, 1.0, 1e-6)) | DRAWS),
    ("fixed_seed", DROPOUT, mismatch("repeated draws", step=1, other=FIRST) | DRAWS),
    ("one_row", DROPOUT, mismatch("repeated draws", axis=0) | DRAWS),
    ("second_mask", DROPOUT, mismatch("backward mask", "gradient", "x", 2, other=FIRST) | DRAWS),
    ("value", PRODUCT, mismatch("value", element=(number(1, -4), number(2, -4), 1e-6))),
    ("value", MODULE, mismatch("value", step=5, element=(16.0, 17.0, 1e-5))),
    ("value", HELD, mismatch("value", step=3, element=(14.0, 15.0, 1e-5))),
    ("slight", NEGATION.format("float32, [0]"), mismatch("value", element=(0.0, 1e-6, 1e-9))),
    ("value", UNDEFINED, mismatch("value", element=(1, 2, 0))),
    ("zero_sign", NEGATION.format("float32, [0, nan]"), mismatch("value", element=(ZERO, 0.0, 0))),
    ("gradient", PRODUCT, mismatch("gradient", "gradient", "z", 1, (1.0, 2.0, 1e-6))),
    ("no_gradient", PRODUCT, mismatch("gradient", "gradient", "z", 1)),
    ("no_gradient", PRODUCT, mismatch("gradient", "gradient", "z", 1, (1.0, 0.0, 1e-6))),
    ("lost_write", WRITE, mismatch("mutated input", "input", "a", 0, (2**53 + 1, 2**53, 0))),
    ("dtype", PRODUCT, mismatch("dtype")),
    ("shape", PRODUCT, mismatch("shape")),
    ("strides", PRODUCT, mismatch("strides")),
    ("alias", VIEW, mismatch("alias")),
    ("lost_error", DIVISION, mismatch("lost error")),
]


def run_script(path, planted):
    """The exit status and standard error of the script, in a fork, which has torch imported."""
    log = path.with_suffix(".log")
    if (child := os.fork()) == 0:
        try:
            sys.stderr = sys.__stderr__
            os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            faulty_backend.planted = planted
            torch._dynamo.reset()
            sys.argv = [str(path)]
            sys.stdout = sys.stderr
            runpy.run_path(str(path), run_name="__main__")
            os._exit(0)
        except SystemExit as error:
            os._exit(error.code)
        except BaseException:
            os.write(2, traceback.format_exc().encode())
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), log.read_text()


@pytest.fixture(scope="module", autouse=True)
def warm_dynamo():
    torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))


@pytest.fixture
def write_script(bridge, tmp_path):
    def write(notation, judgement, backend=BACKEND, **more):
        program = bridge.ask(notation=notation)["program"]
        path = tmp_path / "repro.py"
        is_torch = backend.startswith("dynamo:") or backend in ("inductor", "aot_eager")
        rules = declare(backend, {"torch": "2"}, {}, ())["reports"] if is_torch else {}
        rules["tracker"] = "pytorch"
        request = {"program": program, "judgement": judgement, "backend": backend, "rules": rules}
        path.write_text(bridge.ask(**request, **more))
        return path

    return write


@pytest.mark.parametrize(
    ("fault", "notation", "judgement"), MISMATCHES, ids=[m[0] for m in MISMATCHES]
)
def test_a_mismatch_ends_in_an_assertion(write_script, fault, notation, judgement):
    script = write_script(notation, judgement)
    assert run_script(script, None)[0] == 0, script.read_text()
    status, log = run_script(script, fault)
    assert status == 1
    assert "\nAssertionError" in log


@pytest.mark.parametrize(
    ("fault", "notation", "judgement"),
    [
        ("value", MODULE, mismatch("value", step=5, element=(16.0, 17.0, 1e-5))),
        ("value", DROPOUT, mismatch("value", step=1, element=(0.0, 1.0, 1e-6)) | DRAWS),
        ("other_index", ARGMAX, mismatch("value", element=(0, 1, 0))),
        ("strides", PRODUCT, mismatch("strides")),
        ("exception", PRODUCT, {"verdict": "crash", "step": 0, "failure": {"type": "KeyError"}}),
    ],
    ids=["module", "draws", "indices", "strides", "crash"],
)
def test_the_test_for_the_fix_fails_until_then(write_script, fault, notation, judgement):
    script = write_script(notation, judgement, test=True)
    status, log = run_script(script, None)
    assert (status, "Ran 1 test" in log) == (0, True), log
    status, log = run_script(script, fault)
    assert status == 1
    assert ("KeyError: 'planted'" if fault == "exception" else "\nAssertionError") in log


@pytest.mark.parametrize("without_expectation", [False, True])
def test_whole_tensors_are_compared_beside_a_baseline(write_script, without_expectation):
    judgement = mismatch("value", element=(-0.1, 0.9, 1e-7))
    notation = "def fn(x):\n  return x / -10\nfn(values(float32, [1, 2]))"
    script = write_script(notation, judgement, without_expectation=without_expectation)
    log = run_script(script, "value")[1]
    assert "float64 [-0.1]\neager [-0.10000000149011612]\n" in log
    assert "Mismatched elements: 2 / 2" in log.rpartition("\nAssertionError")[2]


def test_an_element_that_the_judge_excuses_cannot_fail_it(write_script):
    script = write_script(UNDEFINED, mismatch("value", element=(1, 2, 0)))
    assert run_script(script, "last_value")[0] == 0


def test_indices_are_compared_by_the_values_that_they_select(write_script):
    script = write_script(ROWS, mismatch("value", element=(0, 1, 0)))
    assert run_script(script, "last_value")[0] == 0
    assert "Greatest absolute difference: 1.0 at" in run_script(script, "other_index")[1]
    script = write_script(ARGMAX.replace("1, 2", "2, 1"), mismatch("value", element=(1, 2, 0)))
    assert "AssertionError: an index is out of range" in run_script(script, "value")[1]


def test_a_crash_lets_its_exception_through(write_script):
    script = write_script(MODULE, {"verdict": "crash", "step": 5, "failure": {"type": "KeyError"}})
    assert run_script(script, None)[0] == 0
    assert run_script(script, "exception")[1].endswith("KeyError: 'planted'\n")


def test_a_signal_where_eager_raises_is_a_failure(write_script):
    script = write_script(DIVISION, {"verdict": "crash", "failure": {"type": "signal"}})
    assert run_script(script, None)[0] == 0
    assert run_script(script, "death")[0] < 0


def test_a_hang_ends_by_itself(write_script):
    script = write_script(PRODUCT, {"verdict": "timeout"})
    assert run_script(script, None)[0] == 0
    script.write_text(script.read_text().replace("later(60", "later(0.5"))
    status, log = run_script(script, "hang")
    assert status == 1
    assert "Timeout" in log


def test_other_back_ends_pass_on_the_status_of_check(write_script, tmp_path):
    script = write_script(PRODUCT, {"verdict": "timeout"}, backend="cpu")
    program = tmp_path / "conformance"
    program.write_text('#!/bin/sh\necho "$@"\nexit 1\n')
    program.chmod(0o755)
    environment = os.environ | {"CONFORMANCE": str(program)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout == f"check {tmp_path}/case.json --backend cpu --known none\n"


@pytest.mark.parametrize(
    "tensor",
    [
        *(f"random({name}, 3, 2, 40)" for name in ("bool", "int8", "float16", "bfloat16")),
        *(f"random({name}, 50)" for name in ("float32", "float64", "complex32", "complex128")),
        *(f"random({name}, 90, 100)" for name in ("bool", "int8", "bfloat16", "complex128")),
        "random(float32, 20000, low=0.1, high=0.7)[1::2].grad()",
        "random(complex64).conj().grad()",
        "random(float32, 2, 0)",
        "random(complex64, 9)[1::2].conj().neg_view().grad()",
        "random(int8, 9, low=-128, high=127).view(float32).as_strided([2], [1], 0)",
        "values(float32, [-nan, nan, 1]).grad()",
        "values(float32, [3.4028235e38, 3.4028235e38, 3.4028235e38])",
        "values(float32, [3.4028235e38, 1e-45, -0.0, -inf])",
        "values(complex64, [-0j, 0 - 1j, complex(-0.0, 1), complex(inf, nan), 1e20 + 0j])",
        "values(int64, [-9223372036854775807, 9223372036854775807])",
    ],
)
def test_it_creates_the_tensors_that_the_worker_does(bridge, write_script, tensor):
    notation = f"def fn(x):\n  return x\nfn({tensor})"
    text = write_script(notation, {"verdict": "crash"}, "aot_eager").read_text()
    assert max(map(len, text.splitlines())) <= 120
    script, seen = {}, []
    exec(text[: text.index("\nrun(fn)")], script)
    script["run"](seen.append)

    def facts(x):
        layout = x.storage_offset(), x.is_conj(), x.is_neg(), x._is_view(), x.requires_grad
        return describe(x), layout

    assert facts(seen[0]) == facts(Memory(bridge.ask(notation=notation)["program"]).tensors["x"])


def test_a_transform_is_printed_around_its_compiled_helper(write_script):
    judgement = mismatch("value", element=(2.0, 3.0, 1e-6))
    script = write_script(AROUND, judgement, backend="dynamo:eager")
    script.write_text(f"{script.read_text()}\nassert False, torch._dynamo.utils.counters['stats']")
    assert "torch.vmap(wrap2(each))(wrap)" in script.read_text()
    assert "wrap2=lambda helper: torch.compile(helper" in script.read_text()
    assert "'calls_captured'" in run_script(script, None)[1]


def test_a_second_process_is_started_once_and_shares_the_key_of_its_caches(write_script, tmp_path):
    script = write_script(f'compile(second_process="true"){PRODUCT}', mismatch("dtype"))
    log = tmp_path / "keys"
    before_torch = script.read_text().partition("import torch")[0]
    note = f"print(os.environ['TORCH_COMPILE_CACHE_KEY_TAG'], file=open({str(log)!r}, 'a'))"
    script.write_text(before_torch + note)
    subprocess.run([sys.executable, script], check=True)
    first, second = log.read_text().split()
    assert first == second
