"""Wrong results that are easy to take for right ones, from the script to the verdict."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("false_passes")


@pytest.fixture(autouse=True)
def faulty_back_ends(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


# Each script, the fault that it is given, and what the judge must say.
FAULTS = {
    "short_sum": ("lost_tail", "output 0 is wrong"),
    "vector_sum": ("lost_tail", "output 0 is wrong"),
    "long_sum": ("one_percent", "output 0 is wrong"),
    "signed_sum": ("one_percent", "output 0 is wrong"),
    "two_term_rows": ("one_percent", "output 0 is wrong"),
    "long_product": ("one_percent", "output 0 is wrong"),
    "small_gelu": ("zeros", "output 0 is wrong"),
    "small_fft": ("zeros", "output 0 is wrong"),
    "equal_outputs": ("twins", "output 1 shares memory with output 0"),
    "needs_gradient": ("detached", "output 0 requires no gradient"),
    "dropout_model": ("double_gelu", "output 0 is wrong"),
    "dead_channel": ("double_relu", "output 0 is wrong"),
}


def steps_by_call(steps):
    """Each call, with what prepares it and its backward."""
    groups, preparations = [], []
    for step in steps:
        if "call" in step:
            groups.append([*preparations, step])
            preparations = []
        else:
            (groups[-1] if "backward" in step else preparations).append(step)
    return groups


def test_each_fault_is_caught_in_a_program_that_a_right_compiler_passes(cli):
    # Each command imports PyTorch, so the scripts are captured as one, and parted again.
    Path("all.py").write_text("\n".join((FOLDER / f"{name}.py").read_text() for name in FAULTS))
    cli("compile", "all.py", "--emit", "primitives", "--save", "all.json")
    whole = json.loads(Path("all.json").read_text())
    Path("cases").mkdir()
    parts = zip(FAULTS.items(), whole["functions"], steps_by_call(whole["steps"]), strict=True)
    for (name, (fault, _)), function, steps in parts:
        steps = [step | {"call": fault} if "call" in step else step for step in steps]
        part = {"functions": [function | {"name": fault}], "steps": steps}
        for key in ("state", "tensors", "storages"):
            text = json.dumps(part)
            part[key] = [each for each in whole[key] if f'"{each["name"]}"' in text]
        Path(f"cases/{name}.json").write_text(json.dumps(whole | part))

    assert cli.json("run", "--suite", "cases")["verdicts"] == {"pass": len(FAULTS)}
    # A failure that is expected is not looked into.
    Path("expected.txt").write_text("*")
    flags = ("--backend", "dynamo:faulty:named_by_the_function", "--expect", "expected.txt")
    for result in cli.json("run", "--suite", "cases", *flags, "--jobs", 1)["results"]:
        assert FAULTS[result["name"]][1] in result["detail"], result


def test_a_crash_is_not_hidden_by_a_backward_that_raises_in_eager(cli):
    backends = "dynamo:faulty:internal_error,cpu"
    done = cli("check", FOLDER / "backward_raises.json", "--backend", backends, status=1)
    assert "internal_error: crash: AssertionError" in done.stdout
    assert "cpu: pass" in done.stdout


def test_a_crash_inside_a_mode_does_not_blind_the_next_case(cli):
    summary = cli.json(
        "run", "--suite", FOLDER / "leak", "--backend", "aot_eager", "--jobs", 1, status=1
    )
    assert [result["verdict"] for result in summary["results"]] == ["crash", "pass"]
