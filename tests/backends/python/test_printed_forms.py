"""Python, running a program's printed source, must do what the reference does."""

import json
import re
import subprocess

import constructs_script
import pytest
import torch
from conformance_worker.execution import execute
from conformance_worker.torch_compile import to_json

COMBINATOR = re.compile(r"torch\.(cond|while_loop|_higher_order_ops|vmap|func|nn\.attention)\b")


def disagreement(bridge, case):
    records = execute(case["program"], case["python"], lambda function: function)
    judgement = bridge.ask(program=case["program"], outcome={"compiled": to_json(records)})
    agrees = judgement["verdict"] in ("pass", "inconclusive")
    return None if agrees else case["python"] + judgement["detail"]


def assert_agreement(bridge, cases):
    assert len(cases) > 100
    faults = [fault for case in cases if (fault := disagreement(bridge, case))]
    assert not faults, f"{len(faults)} programs differ:\n" + "\n\n".join(faults[:10])


@pytest.mark.parametrize(
    "suite", ["backward", "complex", "dynamic", "frontend", "mutation", "scalars"]
)
def test_suites_in_every_spelling(bridge, suite):
    assert_agreement(bridge, bridge.ask(suite=suite))


@pytest.mark.parametrize("profile", ["default", "opinfo", "frontend"])
def test_generated_programs(bridge, profile):
    cases = bridge.ask(seed=1, count=700, profile=profile)
    assert_agreement(bridge, [case for case in cases if not COMBINATOR.search(case["python"])])


# Eager runs Dynamo for each of the higher-order operators, so there are few of them.
@pytest.mark.parametrize(
    ("profile", "count"),
    [("extensions", 80), ("transforms", 80), ("higher_order", 20), ("flex_attention", 2)],
)
def test_generated_combinators(bridge, profile, count):
    cases = bridge.ask(seed=1, count=count, profile=profile)
    faults = [fault for case in cases if (fault := disagreement(bridge, case))]
    # Eager's own machinery raises on some, and differentiates one round of a loop that has none.
    wrong = [fault for fault in faults if " is wrong in " in fault]
    assert all("while_loop" in fault and "the gradient of" in fault for fault in wrong), wrong
    assert len(faults) <= count // (4 if profile == "higher_order" else 10), "\n\n".join(faults)


def test_captured_constructs_are_kept_and_give_what_their_script_does(bridge, tmp_path):
    command = ["conformance", "check", constructs_script.__file__, "--backend", "variant"]
    subprocess.run([*command, "--save", "case.json"], cwd=tmp_path, check=True)
    text = (tmp_path / "case.json").read_text()
    for kind in {*constructs_script.FUNCTIONS, "grad"} - {"mutating_op"}:
        assert f'"py.{kind}"' in text

    case = bridge.ask(case=json.loads(text))
    computed = [
        torch.frombuffer(bytearray.fromhex(seen["bytes"]), dtype=torch.float32).view(seen["sizes"])
        for record in execute(case["program"], case["python"], lambda function: function)
        for seen in record.observations
        if seen["role"] != "input"
    ]
    torch.testing.assert_close(computed, constructs_script.results(lambda function: function))
