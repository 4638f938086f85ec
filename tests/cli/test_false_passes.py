"""Wrong results that are easy to take for right ones, from the script to the verdict."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("false_passes")


@pytest.fixture(autouse=True)
def faulty_back_ends(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize(
    ("file", "fault", "answer"),
    [
        ("short_sum.py", "lost_tail", "mismatch: output 0 is wrong"),
        ("vector_sum.py", "lost_tail", "mismatch: output 0 is wrong"),
        ("long_sum.py", "one_percent", "mismatch: output 0 is wrong"),
        ("signed_sum.py", "one_percent", "mismatch: output 0 is wrong"),
        ("two_term_rows.py", "one_percent", "mismatch: output 0 is wrong"),
        ("long_product.py", "one_percent", "mismatch: output 0 is wrong"),
        ("small_gelu.py", "zeros", "mismatch: output 0 is wrong"),
        ("small_fft.py", "zeros", "mismatch: output 0 is wrong"),
        ("equal_outputs.py", "twins", "mismatch: output 1 shares memory with output 0"),
        ("needs_gradient.py", "detached", "mismatch: output 0 requires no gradient"),
        ("dropout_model.py", "double_gelu", "mismatch: output 0 is wrong"),
        ("dead_channel.py", "double_relu", "mismatch: output 0 is wrong"),
        ("backward_raises.json", "internal_error", "crash: AssertionError"),
    ],
)
def test_the_fault_is_caught_and_a_right_compiler_passes(cli, file, fault, answer):
    done = cli("check", FOLDER / file, "--backend", f"dynamo:faulty:{fault},cpu", status=1)
    assert f"{fault}: {answer}" in done.stdout
    assert "cpu: pass" in done.stdout


def test_a_crash_inside_a_mode_does_not_blind_the_next_case(cli):
    summary = cli.json(
        "run", "--suite", FOLDER / "leak", "--backend", "aot_eager", "--jobs", 1, status=1
    )
    assert [result["verdict"] for result in summary["results"]] == ["crash", "pass"]
