"""Python, running a program's printed source, must do just what the reference does."""

import pytest
import torch
from conformance_worker.execution import execute


def comparable(observation):
    """NaNs made alike: which one an operation gives depends on the order of its operands."""
    dtype = getattr(torch, observation["dtype"])
    data = bytearray.fromhex(observation["bytes"])
    if data and (dtype.is_floating_point or dtype.is_complex):
        parts = torch.frombuffer(data, dtype=dtype.to_real())
        parts[parts.isnan()] = torch.nan
    return observation | {"bytes": data}


def disagreement(case):
    records = execute(case["program"], case["python"], lambda function: function)
    for record, expected in zip(records, case["reference"], strict=False):
        if (record.error is not None) != ("raised" in expected):
            return f"{record.error!r} instead of {expected.get('raised')}"
        for seen, wanted in zip(record.observations, expected.get("observations", []), strict=True):
            if comparable(seen) != comparable(wanted):
                return f"{seen} instead of {wanted}"
    return None


def assert_agreement(cases):
    assert len(cases) > 100
    faults = [f"{case['python']}{why}"[:2000] for case in cases if (why := disagreement(case))]
    assert not faults, f"{len(faults)} programs differ:\n" + "\n\n".join(faults[:40])


@pytest.mark.parametrize("suite", ["backward", "complex", "dynamic", "mutation", "scalars"])
def test_suites_in_every_spelling(bridge, suite):
    assert_agreement(bridge.ask(suite=suite))


def test_generated_programs(bridge):
    assert_agreement(bridge.ask(seed=1, count=1500))
