"""Campaigns, end to end."""

import json
import os
import pty
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

SMALL = ("--profile", "core", "--seed", 1, "--ops", "sin,cos,add,mul")


def test_a_correct_compiler_gives_no_finding(cli):
    summary = cli.json("fuzz", "--cases", 300, "--seed", 1)
    assert summary["cases"] == 300
    assert summary["findings"] == []
    declined = summary["backends"]["cpu"]["reasons"].get("unsupported", {})
    assert all("no derivative inside" in why or "fullgraph forbids" in why for why in declined)
    assert sum(declined.values()) <= 15
    assert summary["verdicts"]["pass"] + sum(declined.values()) >= 290
    assert summary["cpu_seconds"] > 0.3
    assert list(Path("tmp").iterdir()) == []


def test_cpu_time_leaves_out_what_ran_before_exec(cli):
    script = (
        "import os, time\n"
        "while time.process_time() < 2: pass\n"
        "os.execvp('conformance', ['conformance', 'gen', '--cases', '1', '--out', 'a', '--json'])"
    )
    before = os.times()
    summary = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    total = sum(os.times()[2:4]) - sum(before[2:4])
    assert 0 < summary["cpu_seconds"] < total - 1.9


def test_duplicates_become_one_reduced_finding_whose_reproducer_fails(cli):
    summary = cli.json("fuzz", *SMALL, "--cases", 40, "--backend", cli.faulty("raise"), status=1)
    (finding,) = summary["findings"]
    assert (finding["verdict"], finding["ops"], finding["known"]) == ("crash", 1, None)
    assert finding["hits"] == summary["verdicts"]["crash"] > 1
    assert finding["severity"] == "crash"
    assert {"symptom", "layer", "culprit", "culprit_source"} <= finding.keys()
    assert "no rule for 'cos'" in finding["title"]
    folder = Path(finding["dir"])
    assert folder == Path("conformance-out/findings") / finding["id"]
    # Two jobs may each reduce a failure before either is filed, and the later one is then kept too.
    assert {path.name for path in folder.iterdir()} - {"duplicates"} == {
        "case.json",
        "original.json",
        "report.md",
        "repro.py",
    }
    assert (
        subprocess.run([sys.executable, folder / "repro.py"], capture_output=True).returncode == 1
    )
    cli("check", folder / "case.json", "--backend", "cpu")


def test_a_wrong_value_is_found_and_reduced(cli):
    arguments = ("--backend", "variant", "--option", "error=sin", "--dtypes", "float32")
    summary = cli.json("fuzz", *SMALL, "--cases", 30, *arguments, status=1)
    finding = summary["findings"][0]
    assert (finding["verdict"], finding["ops"]) == ("mismatch", 1)
    assert "sin" in finding["title"]


def test_an_overlooked_bit_is_one_finding_through_every_operator(cli):
    backend = cli.faulty("blind-to-neg+none")
    arguments = ("--profile", "layouts", "--seed", 1, "--cases", 150, "--backend", backend)
    findings = cli.json("fuzz", *arguments, status=1)["findings"]
    (finding,) = [f for f in findings if "neg-bit input" in f["title"]]
    assert finding["hits"] >= 5


def test_a_bug_that_another_hides_is_found_while_reducing_that_one(cli):
    arguments = ("--profile", "fusion", "--seed", 1, "--cases", 1)
    summary = cli.json("fuzz", *arguments, "--backend", cli.faulty("masked"), status=1)
    assert summary["verdicts"] == {"crash": 1}
    found = {(f["title"].split()[-1], f["ops"]) for f in summary["findings"]}
    assert found == {("'several'", 2), ("'one'", 1)}


def test_the_campaign_goes_on_after_a_worker_dies(cli):
    summary = cli.json("fuzz", *SMALL, "--cases", 8, "--backend", cli.faulty("segfault"), status=1)
    assert summary["cases"] == 8
    assert summary["verdicts"]["pass"] > 0
    assert [finding["ops"] for finding in summary["findings"]] == [1]


def test_two_runs_into_one_folder_find_what_one_long_run_does(cli):
    common = ("fuzz", *SMALL, "--backend", cli.faulty("raise"))
    whole = cli.json(*common, "--cases", 30, "--out", "whole", "--jobs", 1, status=1)
    cli(*common, "--cases", 20, "--out", "parts", status=1)
    rest = cli.json(*common, "--cases", 10, "--out", "parts", status=1)
    assert rest["cases"] == 10
    assert [f["id"] for f in rest["findings"]] == [f["id"] for f in whole["findings"]]
    # Another compiler's findings are not this one's.
    assert cli.json("fuzz", *SMALL, "--cases", 2, "--out", "parts")["findings"] == []


@pytest.mark.parametrize("fault", ["killed-twice", "full-gpu-twice"])
def test_a_failure_that_the_machine_causes_costs_no_reduction(cli, fault):
    flags = ("--cases", 3, "--jobs", 1, "--backend", cli.faulty(fault))
    summary = cli.json("fuzz", *SMALL, *flags)
    assert (summary["findings"], summary["unconfirmed"]) == ([], 1)
    # At most the cases themselves, three more tries, and the reproducer.
    assert len(Path("log").read_text().split()) <= 7


def test_an_interrupt_ends_with_a_summary_and_the_folder_is_held_until_then(cli):
    command = ["conformance", "fuzz", "--time", "5m", "--json", "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert running.stderr.readline().startswith(b"seed ")
        assert "in use by another campaign" in cli("fuzz", status=2).stderr
        time.sleep(1)
        running.send_signal(signal.SIGINT)
        assert "verdicts" in json.loads(running.communicate(timeout=60)[0])
    assert list(Path("tmp").iterdir()) == []
    assert cli.json("fuzz", "--cases", 1, "--profile", "core", "--seed", 1)["cases"] == 1


def test_a_newer_folder_is_refused_untouched(cli):
    Path("future").mkdir()
    database = sqlite3.connect("future/campaign.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = Path("future/campaign.db").read_bytes()
    assert "format version 99" in cli("fuzz", "--out", "future", status=2).stderr
    assert Path("future/campaign.db").read_bytes() == before


def test_progress_is_live_only_on_a_terminal(cli):
    command = ["conformance", "fuzz", "--time", "1s", "--profile", "core", "--seed", "1"]
    master, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    assert b"\r\x1b[K[0:00:0" in os.read(master, 1 << 16)
    assert "\x1b" not in cli(*command[1:]).stderr
