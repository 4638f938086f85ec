"""What is particular to one of the compilers that are reached through torch.export."""

from pathlib import Path

import pytest
from test_exported import python_of

CASE = '[[case]]\nop = "mul"\ndtype = "complex64"\nname = "{}"\ncode = """\n{}\n"""\n'
LOOP = """def goes_on(i, a):
    return i < 3
  def step(i, a):
    return i + 1, a * 2
  count, y = while_loop(goes_on, step, zeros([], dtype=int64), x)"""
NEGATIVE_MOMENTUM = """z = stack([x, x * 2])
  y = batch_norm(z, x, x, zeros([3]), ones([3]), True, -0.5, 1e-5, False)"""


def results_of(cli, backend, cases, status=1):
    python_of(backend)
    Path("suite.toml").write_text("".join(CASE.format(*case) for case in cases.items()))
    flags = ("--suite", "suite.toml", "--backend", backend, "--jobs", 1, "--known", "none")
    return {each["name"]: each for each in cli.json("run", *flags, status=status)["results"]}


def test_both_of_torch_tensorrts_complex_rewrites_run(cli):
    quotient = "def fn(z):\n  return z / z\nfn(random(complex64, 2, low=0.5))"
    cases = {"new": quotient, "old": f'compile(use_complex_decomposition="false")\n{quotient}'}
    results = results_of(cli, "tensorrt-passes", cases)
    # Only the older rewrite takes one operand, used twice, for a real one.
    assert (results["new"]["verdict"], results["old"]["verdict"]) == ("pass", "mismatch")


def test_iree_takes_complex_gradients_and_names_an_operator_that_it_lacks(cli):
    cases = {
        "gradient": "def fn(z):\n  return z * z.conj()\nbackward(fn(random(complex64, 2).grad()))",
        "lacking": "def fn(x):\n  return x.lgamma()\nfn(random(float32, 2))",
    }
    results = results_of(cli, "iree", cases)
    assert results["gradient"]["verdict"] == "pass"
    assert results["lacking"]["detail"] == "IREE lacks aten.lgamma"


@pytest.mark.parametrize(
    ("backend", "body", "dtype", "words"),
    [
        (
            "onnx",
            "y, a, b = aten.unique_consecutive(x, True, True)",
            "float32",
            "unique_consecutive",
        ),
        ("export", "y = x * allclose(x, x * 2)", "float32", "depends on data"),
        ("tvm", "y = x.argsort()", "int8", "Unsupported input dtype"),
        ("tvm", NEGATIVE_MOMENTUM, "float32", "valid momentum range"),
        ("executorch", LOOP, "float32", "while_loop"),
        ("executorch", "y = x.log_softmax(0)", "float64", "_log_softmax"),
    ],
)
def test_what_a_compiler_says_it_lacks_is_no_crash(cli, backend, body, dtype, words):
    case = f"def fn(x):\n  {body}\n  return y\nfn(values({dtype}, [3, 1, 2]))"
    result = results_of(cli, backend, {"lacking": case}, status=3)["lacking"]
    assert result["verdict"] == "unsupported" and words in result["detail"]


def test_tvms_crashes_beside_its_refusals_stay_crashes(cli):
    case = "def fn(x):\n  return {}\nfn(values({}, [3, 1, 2]))"
    cases = {
        "norm": case.format("group_norm(stack([x, x * 2]), 1, x)", "float32"),
        "dtype": case.format("x.atan2(x)", "int8"),
    }
    assert [each["verdict"] for each in results_of(cli, "tvm", cases).values()] == ["crash"] * 2


def test_a_failed_check_of_executorch_beside_its_refusals_stays_a_crash(cli):
    case = "def fn(x):\n  return x.add(2, alpha=-1)\nfn(values(uint8, [3, 1, 2]))"
    result = results_of(cli, "executorch", {"alpha": case})["alpha"]
    assert result["verdict"] == "crash" and "Check failed" in result["detail"]
