"""What an unattended campaign survives, and what its folder says the next morning."""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from processes import wait_until

SMALL = ("--profile", "core", "--seed", 1, "--ops", "sin,cos,add,mul")
FILES = {"case.json", "original.json", "report.md", "repro.py"}


def start(*arguments, **options):
    command = ["conformance", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )


def statuses(summary, key="findings"):
    return [finding["status"] for finding in summary[key]]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def logged_cases():
    return Path("log").read_text().splitlines() if Path("log").exists() else []


def assert_findings_are_whole(folder):
    for finding in Path(folder).glob("findings/*"):
        assert {path.name for path in finding.iterdir()} == FILES
        json.loads((finding / "case.json").read_text())


def test_after_kill_9_no_case_is_skipped_and_only_unfinished_ones_repeat(cli):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("log"), "--jobs", 1)
    delays = random.Random(1)
    for _ in range(3):
        before = len(logged_cases())
        with start(*command) as campaign:
            wait_until(lambda before=before: len(logged_cases()) > before + 2)
            time.sleep(delays.random() / 20)
            campaign.kill()
    cli(*command, "--cases", 3)
    seen = logged_cases()
    Path("log").unlink()
    cli(*command, "--cases", len(set(seen)), "--out", "unbroken")
    assert set(seen) == set(logged_cases())
    assert len(seen) - len(set(seen)) <= 3


def test_kill_9_loses_no_finding_and_leaves_none_half_written(cli):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("raise"))
    with start(*command) as campaign:
        wait_until(lambda: any(Path().glob("conformance-out/findings/*")))
        campaign.kill()
    assert_findings_are_whole("conformance-out")
    (folder,) = Path().glob("conformance-out/findings/*")
    assert [f["id"] for f in cli.json(*command, "--cases", 1, status=1)["findings"]] == [
        folder.name
    ]


def test_a_campaign_under_nohup_outlives_its_terminal(cli):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("log"), "--jobs", 1, "--cases", 60)
    with start(
        *command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    ) as campaign:
        wait_until(logged_cases)
        campaign.send_signal(signal.SIGHUP)
    assert len(logged_cases()) == 60


def test_no_process_or_temporary_file_outlives_a_killed_campaign(cli, case):
    with start("check", case, "--backend", cli.faulty("spawn")) as campaign:
        wait_until(lambda: Path("grandchild").exists() and Path("grandchild").read_text())
        campaign.kill()
    state = Path("/proc", Path("grandchild").read_text(), "cmdline")
    wait_until(lambda: not (state.exists() and state.read_bytes()))
    wait_until(lambda: not any(Path("tmp").iterdir()))


def test_a_temporary_folder_that_nobody_holds_is_removed(cli, case):
    for name in ("conformance-dead00/scratch.lock", "conformance-mine/notes.txt"):
        Path("tmp", name).parent.mkdir()
        Path("tmp", name).touch()
    cli("check", case)
    assert [path.name for path in Path("tmp").iterdir()] == ["conformance-mine"]


def test_caches_stay_near_their_limit(cli):
    flags = ("--backend", cli.faulty("litter"), "--cache-limit", "4M", "--jobs", 1)
    assert cli.json("fuzz", *SMALL, "--cases", 16, *flags)["verdicts"] == {"pass": 16}
    assert 4 <= max(map(int, logged_cases())) <= 8


def test_a_full_disk_ends_the_run_with_its_cause_and_loses_nothing(cli):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("raise"))
    before = cli.json(*command, "--cases", 10, status=1)["findings"]
    limit = (64 << 10, 64 << 10)
    full = subprocess.run(
        ["conformance", *map(str, command)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "campaign.db: disk I/O error" in full.stderr) == (2, True), full.stderr
    assert_findings_are_whole("conformance-out")
    after = cli.json(*command, "--cases", 1, status=1)["findings"]
    assert [finding["id"] for finding in after] == [finding["id"] for finding in before]


def test_a_finding_is_new_then_seen_again_fixed_regressed_and_flaky(cli, case):
    Path("mode").write_text("raise")
    reduce = ("reduce", case, "--backend", cli.faulty("from-file"), "--out", "out")
    assert statuses(cli.json(*reduce, status=1)) == ["new"]
    assert statuses(cli.json(*reduce, status=1)) == ["seen again"]
    Path("mode").write_text("none")
    replayed = cli.json("replay", "out")
    assert (replayed["findings"], statuses(replayed, "replayed")) == ([], ["fixed"])
    Path("mode").write_text("raise")
    assert statuses(cli.json(*reduce, status=1)) == ["regressed"]
    Path("mode").write_text("raise-once")
    table = cli("replay", "out", status=1).stdout
    assert table.splitlines()[1].split()[1:3] == ["flaky", "flaky"]


def test_a_campaign_steers_round_a_bug_that_it_has(cli):
    flags = ("--backend", cli.faulty("raise"), "--dtypes", "float32", "--jobs", 1)
    cli("fuzz", *SMALL, *flags, "--cases", 10, status=1)
    summary = cli.json("fuzz", *SMALL, *flags, "--cases", 60, status=1)
    assert summary["cases"] == sum(summary["verdicts"].values()) == 60
    assert summary["skipped"] > 2 * summary["verdicts"]["crash"] > 0


def test_steering_round_one_back_ends_bug_leaves_the_case_to_the_others(cli):
    faulty = cli.faulty("raise")
    flags = ("--backend", faulty, "--backend", "variant", "--dtypes", "float32", "--jobs", 1)
    summary = cli.json("fuzz", *SMALL, *flags, "--cases", 50, status=1)
    steered, other = summary["backends"][faulty], summary["backends"]["variant"]
    assert (summary["skipped"], other["skipped"], sum(other["verdicts"].values())) == (0, 0, 50)
    assert steered["skipped"] == 50 - sum(steered["verdicts"].values()) > 0


def test_slurm_tasks_get_disjoint_cases(cli, monkeypatch):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("log"))
    cli(*command, "--cases", 12, "--out", "whole")
    whole = logged_cases()
    Path("log").unlink()
    for name, value in {"MIN": 10, "MAX": 20, "STEP": 5, "COUNT": 3}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))
    for task in (10, 15, 20):
        monkeypatch.setenv("SLURM_ARRAY_TASK_ID", str(task))
        cli(*command, "--cases", 4, "--out", f"task{task}")
    assert sorted(logged_cases()) == sorted(whole)


def test_merging_joins_findings_and_a_second_time_changes_nothing(cli):
    hits = 0
    for shard in range(2):
        flags = ("--backend", cli.faulty("raise"), "--shard", f"{shard}/2", "--out", shard)
        (finding,) = cli.json("fuzz", *SMALL, *flags, "--cases", 8, status=1)["findings"]
        hits += finding["hits"]
    Path(finding["dir"], "notes.txt").write_text("mine")
    cli("merge", 0, 1, "--out", "all")
    once = contents("all")
    cli("merge", 1, 0, "all", "--out", "all")
    assert contents("all") == once
    (merged,) = cli.json("replay", "all", status=1)["findings"]
    assert (merged["id"], merged["hits"], merged["status"]) == (finding["id"], hits, "new")
    assert {path.name for path in Path(merged["dir"]).iterdir()} == {
        *FILES,
        "duplicates",
        "notes.txt",
    }
    assert "16 cases in 2 runs" in Path("all/index.html").read_text()
    assert "of 16 results were judged</a>." in Path("all/index.html").read_text()


def test_a_read_only_folder_can_be_merged_and_is_left_alone(cli, case):
    cli("reduce", case, "--backend", cli.faulty("raise"), "--out", "archive", status=1)
    before = contents("archive")
    subprocess.run(["chmod", "-R", "a-w", "archive"], check=True)
    cli("merge", "archive", "--out", "all")
    assert contents("archive") == before
    (folder,) = Path("all/findings").iterdir()
    assert all(path.stat().st_mode & 0o200 for path in folder.iterdir())


def test_replay_goes_on_past_a_finding_that_cannot_run(cli, case):
    Path("mode").write_text("raise")
    for backend in (cli.faulty("from-file"), cli.faulty("raise", "sin")):
        cli("reduce", case, "--backend", backend, "--out", "out", status=1)
    Path("mode").unlink()
    done = cli("replay", "out", "--json", status=1)
    assert done.stderr.count("was not replayed") == 1
    assert [f["title"].split("(")[0] for f in json.loads(done.stdout)["findings"]] == ["sin"]


@pytest.mark.parametrize("command", [("replay",), ("report",), ("merge", "--out", "out")])
def test_a_folder_that_is_no_campaign_is_refused_and_left_alone(cli, command):
    Path("photos").mkdir()
    assert "photos is not a campaign folder" in cli(*command, "photos", status=2).stderr
    assert (list(Path("photos").iterdir()), Path("out").exists()) == ([], False)


def test_a_folder_of_format_1_opens_whole(cli):
    Path("old").mkdir()
    with sqlite3.connect("old/campaign.db") as database:
        database.executescript(Path(__file__).with_name("campaign_v1.sql").read_text())
    database.close()
    cli("merge", "old", "--out", "new")
    (finding,) = cli.json("replay", "new", status=1)["findings"]
    assert (finding["backend"], finding["ops"]) == ("cpu", 1)
    assert cli.json("replay", "new", "--option", "plant=none")["findings"] == []


def test_a_report_names_the_near_variants_and_no_local_path(cli):
    flags = ("--option", "plant=complex_literal_crash", "--profile", "core", "--seed", 1)
    (finding,) = cli.json("fuzz", *flags, "--cases", 30, status=1)["findings"]
    report = Path(finding["dir"], "report.md").read_text()
    assert "With a real literal in place of the complex one, it passes." in report
    assert "With the forward pass alone, it passes." in report
    assert "With the other width of floating point, it fails too." in report
    assert "The first layer that fails is simplified." in report
    assert os.getcwd() not in report


def test_a_fault_in_one_primitive_is_one_finding_whatever_operators_show_it(cli):
    flags = ("--option", "plant=inexact_product", "--seed", 1, "--cases", 20)
    (finding,) = cli.json("fuzz", *flags, status=1)["findings"]
    assert finding["hits"] >= 5
    report = Path(finding["dir"], "report.md").read_text()
    assert "fails is simplified. The culprit is primitive mul." in report


def test_a_loss_of_digits_is_not_reduced_to_a_faint_one(cli):
    Path("suite.toml").write_text(
        '[[case]]\nop = "expm1"\ndtype = "complex64"\ncode = """\n'
        "def fn(z):\n  return z.expm1()\n"
        'fn(values(complex64, [0.004, 0.0001]))\n"""\n'
    )
    flags = ("--suite", "suite.toml", "--option", "plant=naive_expm1", "--out", "out")
    (finding,) = cli.json("run", *flags, status=1)["findings"]
    assert finding["symptom"] == "slightly wrong values"
    assert "0.0001" in Path(finding["dir"], "case.json").read_text()


def test_an_interrupted_reduction_goes_on_in_the_next_run(cli):
    command = ("fuzz", *SMALL, "--backend", cli.faulty("slow"), "--jobs", 1)
    with start(*command) as campaign:
        wait_until(lambda: len(logged_cases()) >= 2)
        campaign.send_signal(signal.SIGINT)
    assert campaign.returncode == 1, "a failure waits"
    assert not Path("conformance-out/findings").exists()
    Path("hurry").touch()
    (finding,) = cli.json(*command, "--cases", 1, status=1)["findings"]
    assert finding["ops"] == 1
