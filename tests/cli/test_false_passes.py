"""Wrong results that are easy to take for right ones, from the script to the verdict."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("false_passes")


@pytest.fixture(autouse=True)
def faulty_back_ends(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(FOLDER))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize(
    ("fault", "scripts", "words"),
    [
        ("lost_tail", "short_sum vector_sum", "output 0 is wrong"),
        ("one_percent", "long_sum signed_sum two_term_rows long_product", "output 0 is wrong"),
        ("zeros", "small_gelu small_fft", "output 0 is wrong"),
        ("twins", "equal_outputs", "output 1 shares memory with output 0"),
        ("detached", "needs_gradient", "output 0 requires no gradient"),
        ("double_gelu", "dropout_model", "output 0 is wrong"),
        ("double_relu", "dead_channel", "output 0 is wrong"),
    ],
)
def test_the_fault_is_caught_in_programs_that_a_right_compiler_passes(cli, fault, scripts, words):
    for name in scripts.split():
        done = cli("check", FOLDER / f"{name}.py", "--save", f"cases/{name}.json")
        assert done.stdout.startswith("cpu: pass")
    flags = ("--backend", f"dynamo:faulty:{fault}", "--jobs", 1)
    results = cli.json("run", "--suite", "cases", *flags, status=1)["results"]
    assert [words in result["detail"] for result in results] == [True] * len(scripts.split())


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
