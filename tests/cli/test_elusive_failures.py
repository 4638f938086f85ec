"""Failures that depend on what a worker has run before, or on chance."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SMALL = ("--profile", "core", "--seed", 1, "--ops", "sin,cos,add,mul", "--jobs", 1)


def write_suite(case: Path, *bodies: str) -> None:
    """A case for each body, which names the three operators of a chain."""
    Path("suite").mkdir()
    program = json.loads(case.read_text())
    for number, body in enumerate(bodies):
        for statement, operator in zip(program["functions"][0]["body"], body.split(), strict=True):
            statement["op"] = operator
        Path(f"suite/{number}.json").write_text(json.dumps(program))


def reproduce(finding: dict[str, str]) -> subprocess.CompletedProcess[str]:
    script = Path(finding["dir"], "repro.py")
    return subprocess.run([sys.executable, script], capture_output=True, text=True)


@pytest.mark.parametrize("fault", ["spoilt-eager", "disagreeing-eager"])
def test_a_worker_whose_eager_fails_is_given_a_fresh_process(cli, case, fault):
    write_suite(case, "sin cos exp", "cos cos cos")
    flags = ("--backend", cli.faulty(fault), "--jobs", 1)
    assert cli.json("run", "--suite", "suite", *flags)["verdicts"] == {"pass": 2}


def test_the_one_earlier_case_that_matters_is_found_and_reduced(cli, case):
    write_suite(case, "sin exp neg", "neg neg neg", "sin cos neg")
    Path("mode").write_text("after-exp")
    flags = ("--backend", cli.faulty("from-file"), "--jobs", 1, "--out", "out")
    (finding,) = cli.json("run", "--suite", "suite", *flags, status=1)["findings"]
    assert (finding["status"], finding["ops"], finding["earlier"]) == ("new", 1, 1)
    assert finding["title"].startswith("cos(float32) after 1 other case: ")
    script = Path(finding["dir"], "repro.py").read_text()
    assert (script.count('"op":'), script.count('"op": "exp"')) == (1, 1)
    assert '"op": "exp"' in Path(finding["dir"], "report.md").read_text()
    assert reproduce(finding).returncode == 1
    cli("replay", "out", status=1)
    Path("mode").write_text("none")
    assert reproduce(finding).returncode == 0


def test_a_suite_lists_a_failure_that_needs_its_other_cases(cli, case):
    write_suite(case, "sin exp neg", "sin cos neg")
    flags = ("--backend", cli.faulty("after-exp"), "--jobs", 1)
    (finding,) = cli.json("run", "--suite", "suite", *flags, status=1)["findings"]
    assert finding["status"] == "flaky"


def test_a_worker_that_goes_stale_is_one_finding(cli):
    summary = cli.json("fuzz", *SMALL, "--cases", 10, "--backend", cli.faulty("stale"), status=1)
    (finding,) = summary["findings"]
    assert (finding["earlier"], finding["hits"]) == (3, summary["verdicts"]["crash"])


def test_a_slow_reproducer_with_earlier_cases_does_not_hold_up_the_run(cli):
    flags = ("--backend", cli.faulty("stale-and-slow-in-suites"), "--timeout", "2s")
    (finding,) = cli.json("fuzz", *SMALL, "--cases", 10, *flags, status=1)["findings"]
    assert (finding["status"], finding["earlier"]) == ("flaky", 3)
    assert "ran out of time" in finding["evidence"]


def test_a_stale_torch_compile_back_end_gets_a_standalone_reproducer(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("false_passes")))
    flags = ("--backend", "dynamo:faulty:stale", "--dtypes", "float32", "--cases", 6)
    (finding,) = cli.json("fuzz", *SMALL, *flags, status=1)["findings"]
    assert (finding["status"], finding["verdict"], finding["earlier"]) == ("new", "mismatch", 5)
    # Only a finding whose script has failed in a fresh process is new.
    assert "conformance" not in Path(finding["dir"], "repro.py").read_text()


def test_the_settings_of_an_earlier_case_end_with_it_in_the_reproducer(cli, case, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("false_passes")))
    write_suite(case, "neg neg neg", "neg neg neg")
    first = Path("suite/0.json")
    options = {"switches": {"torch._dynamo.config.capture_scalar_outputs": "true"}}
    first.write_text(json.dumps(json.loads(first.read_text()) | {"options": options}))
    flags = ("--backend", "dynamo:faulty:after_a_setting", "--jobs", 1, "--out", "out")
    (finding,) = cli.json("run", "--suite", "suite", *flags, status=1)["findings"]
    assert (finding["status"], finding["earlier"]) == ("new", 1)
    assert "conformance" not in Path(finding["dir"], "repro.py").read_text()


def test_a_failure_that_comes_with_some_processes_is_flaky_and_costs_few(cli, case):
    # Every third worker fails, the first among them.
    flags = ("--backend", cli.faulty("in-some-processes"))
    (finding,) = cli.json("reduce", case, *flags, status=1)["findings"]
    assert finding["status"] == "flaky"
    assert "in some fresh processes and not in others" in finding["evidence"]
    assert len(Path("starts").read_text()) <= 5


@pytest.mark.parametrize(("fault", "failures"), [("raise-once", 0), ("every-third", 4)])
def test_a_failure_that_comes_and_goes_is_a_flaky_finding(cli, case, fault, failures):
    summary = cli.json("reduce", case, "--backend", cli.faulty(fault), status=1)
    (finding,) = summary["findings"]
    assert (finding["status"], summary["unconfirmed"]) == ("flaky", 1)
    assert f"failed in {failures} of 12 further runs" in finding["evidence"]
    folder = Path("conformance-out")
    for file in ("index.html", "findings/{id}/report.md", "unconfirmed/{id}/why.txt"):
        assert finding["evidence"] in (folder / file.format_map(finding)).read_text()
    assert "1 flaky" in (folder / "index.html").read_text()
