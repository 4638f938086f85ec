"""What is particular to one of the compilers that are reached through torch.export."""

from pathlib import Path

from test_exported import python_of

CASE = '[[case]]\nop = "mul"\ndtype = "complex64"\nname = "{}"\ncode = """\n{}\n"""\n'


def results_of(cli, backend, cases):
    python_of(backend)
    Path("suite.toml").write_text("".join(CASE.format(*case) for case in cases.items()))
    flags = ("--suite", "suite.toml", "--backend", backend, "--jobs", 1, "--known", "none")
    return {each["name"]: each for each in cli.json("run", *flags, status=1)["results"]}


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
