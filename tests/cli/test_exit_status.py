"""What could not be judged, or could not be said, never ends as success."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from processes import descendants, wait_until

SMALL = ("--profile", "core", "--seed", 1, "--ops", "sin,cos,add,mul", "--jobs", 1)


def test_each_back_end_must_have_enough_of_its_cases_judged(cli):
    declining = cli.faulty("decline")
    command = ("fuzz", *SMALL, "--cases", 12, "--backend", "variant", "--backend", declining)
    backends = cli.json(*command, "--min-judged", 0)["backends"]
    declined = backends[declining]["verdicts"]["unsupported"]
    assert backends[declining]["reasons"] == {
        "inconclusive": {},
        "unsupported": {"declined": declined},
    }
    assert (backends[declining]["judged"], backends["variant"]["judged"]) == (
        (12 - declined) / 12,
        1,
    )
    done = cli(*command, "--min-judged", "99%", "--out", "again", status=3)
    assert f"{declined} unsupported: declined" in done.stdout
    assert f"cos: {12 - declined} of 12 cases" in done.stderr


def test_a_back_end_that_declines_everything_does_not_hide_behind_another(cli):
    flags = ("--profile", "core", "--ops", "cos", "--seed", 1, "--cases", 4, "--jobs", 1)
    cli("fuzz", *flags, "--backend", "cpu", "--backend", cli.faulty("decline"), status=3)


@pytest.mark.parametrize("share", ["25", "-0.1", "nan", "half", ""])
def test_a_share_is_between_0_and_1(cli, share):
    assert "--min-judged" in cli("fuzz", "--min-judged", share, status=2).stderr


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("command", ["ops", "check *.json --json", "compile *.json --emit loops"])
def test_output_that_cannot_be_written_is_an_error(cli, case, command, redirection):
    line = f"conformance {command} {redirection}"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, "output" in done.stderr or "write" in done.stderr) == (3, True)


def test_a_waiting_failure_is_no_finding_if_its_worker_was_killed_from_outside(cli, case):
    command = ["conformance", "reduce", case, "--backend", cli.faulty("killed-then-slow"), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reduce:
        wait_until(lambda: Path("log").exists() and Path("log").read_text().count("asked") == 3)
        reduce.send_signal(signal.SIGTERM)
        assert json.loads(reduce.communicate()[0])["waiting"] == 1
    assert reduce.returncode == 0


def test_the_judges_death_is_reported_with_its_cause(cli, case):
    command = ["conformance", "check", case, "--backend", cli.faulty("wait")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as check:
        wait_until(Path("log").exists)
        (judge,) = [
            child
            for child in descendants(check.pid)
            if b"conformance-reference" in Path(f"/proc/{child}/cmdline").read_bytes()
        ]
        os.kill(judge, signal.SIGKILL)
        Path("hurry").touch()
        assert "inconclusive: the judge died: Killed" in check.communicate()[0]
    assert check.returncode == 3


def test_a_default_back_end_that_cannot_be_used_is_dropped(cli, monkeypatch):
    """This driver has a GPU, and is too old to have any other function."""
    Path("driver.cpp").write_text('extern "C" int cuInit(unsigned) { return 0; }')
    subprocess.run(["g++", "-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so.1"], check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    done = cli("fuzz", *SMALL, "--cases", 2)
    assert "going on without cuda: back end cuda cannot run here" in done.stderr
    assert "2 pass" in done.stdout
    cli("fuzz", *SMALL, "--cases", 2, "--backend", "cpu,cuda", status=3)
