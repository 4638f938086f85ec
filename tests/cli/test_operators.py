"""The suite `operators`, and what `run` makes of a vendor's results."""

import json
from pathlib import Path

import pytest
from test_declarations import vendor, without

RUN = ("run", "--suite", "operators", "--jobs", "1")


def verdicts(summary):
    return {result["name"]: result["verdict"] for result in summary["results"]}


def test_each_operator_has_a_case_in_each_dtype_that_eager_takes(cli):
    flags = ("--ops", "torch.add,floor,max", "--dtypes", "bool,torch.float,complex64")
    summary = cli.json(*RUN, *flags, "--backend", "variant")
    assert set(verdicts(summary).values()) == {"pass"}
    names = verdicts(summary).keys()
    assert {name.removesuffix("/forward") for name in names if name.endswith("/forward")} == {
        *("add/bool", "add/float32", "add/complex64"),
        *("floor/float32", "max/bool", "max/float32"),
    }
    assert {"add/complex64/forms", "add/complex64/backward"} <= names
    assert "add/bool/backward" not in names


def test_a_backward_is_asked_for_only_where_gradients_are_promised(cli):
    flags = ("--ops", "cos", "--backend", vendor(declares=without("gradients")))
    assert verdicts(cli.json(*RUN, *flags, "--dtypes", "float32")) == {
        "cos/float32/forward": "pass"
    }
    run = ("run", "--jobs", "1", "--suite")
    assert "forward only" in cli.json(*run, "complex", *flags)["results"][0]["detail"]
    assert cli.json(*run, "backward", *flags[2:], status=3)["verdicts"].keys() == {"unsupported"}
    wrong = vendor(declares=without("gradients"), faults=["values"])
    summary = cli.json(*run, "complex", *flags[:3], wrong, status=1)
    assert summary["verdicts"].keys() == {"mismatch"}


def test_a_fault_shows_in_its_own_row_and_leads_to_its_finding(cli):
    flags = ("--ops", "exp,sin", "--dtypes", "float32", "--out", "out")
    summary = cli.json(*RUN, *flags, "--option", "plant=inexact_exp", status=1)
    ids = {finding["id"] for finding in summary["findings"]}
    for result in summary["results"]:
        assert (result["verdict"] == "mismatch") == (result["op"] == "exp")
        assert (result["finding"] in ids) == (result["op"] == "exp")
    assert summary["backends"]["cpu"]["score"] == 0.5
    assert 'href="suites/operators.html"' in Path("out/index.html").read_text()

    # A run of a few cases leaves the others' verdicts for the next.
    for case in ("exp/float32/forward", "exp/float32/backward"):
        assert f"{case}: was mismatch, is pass" in cli(*RUN, *flags, "--filter", case).stdout
    Path("before.json").write_text(json.dumps(summary))
    assert "0 worse and 2 better" in cli(*RUN, *flags[:4], "--since", "before.json").stdout


def test_written_expectations_gate_what_gets_worse(cli):
    Path("odd.toml").write_text(
        '[[case]]\nop = ["sin", "cos"]\ndtype = "float32"\nname = "{op} #1 [*]"\n'
        'code = "def fn(x):\\n    return {op}(x)\\nfn(random(float32, 4))"\n'
    )
    raising = cli.faulty("raise") + " # a comment"
    run = ("run", "--suite", "odd.toml", "--jobs", "1", "--backend", raising)
    cli(*run, "--write-expect", "expected.txt")
    results = cli.json(*run, "--expect", "expected.txt")["results"]
    assert [result["expected_to_fail"] for result in results] == [False, True]

    expected = Path("expected.txt")
    expected.write_text(expected.read_text().replace("= crash", "= unsupported"))
    cli(*run, "--expect", "expected.txt", status=1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--ops", "mul,nonesuch"), "no operator 'nonesuch'"),
        (("--dtypes", "float33"), "float33"),
        (("--ops", "rope", "--dtypes", "int8"), "no case of complex"),
        (("--since", __file__), "neither a whole page"),
    ],
)
def test_a_bad_choice_is_named(cli, flags, words):
    assert words in cli("run", "--suite", "complex", *flags, status=2).stderr
