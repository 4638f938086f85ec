"""What is done with a finding: marking it, trying a patch, and finding the change behind it."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from processes import wait_until

# It is `cpu`, but for a fault that its module `rules` can have.
WORKER = """
import json, subprocess, sys
import rules

pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
for line in sys.stdin:
    request = json.loads(line)
    if "program" not in request:
        fixed = request["options"].get("fix") == "true"
        reply = {"ready": True, "release": "toy 1", "environment": rules.environment}
    elif rules.faulty and not fixed and '"cos"' in line:
        reply = {"compiled": [{"raised": {"type": "KeyError", "message": "no rule for 'cos'"}}]}
    else:
        if "real" not in globals():
            real = subprocess.Popen(["conformance-cpu"], **pipes)
            print('{"protocol": 1, "backend": "cpu", "options": {}}', file=real.stdin, flush=True)
            real.stdout.readline()
        print(line, end="", file=real.stdin, flush=True)
        reply = json.loads(real.stdout.readline())
    print(json.dumps(reply), flush=True)
"""
BACKEND = f"exec:'{sys.executable}' toy/worker.py"


def write_rules(faulty, **environment):
    """Both kinds have one size, so a .pyc can tell them apart only by their time."""
    Path("toy/rules.py").write_text(f"faulty = {faulty:d}\nenvironment = {environment}\n")


def patch(faulty, **environment):
    write_rules(faulty, **environment)
    shutil.rmtree("toy/__pycache__", ignore_errors=True)


def git(*arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.org")
    return subprocess.check_output(
        ["git", "--no-optional-locks", "-C", "toy", *identity, *arguments], text=True
    ).strip()


def commit(subject, *files):
    for name in files:
        Path("toy", name).write_text(subject)
    git("add", "worker.py", "rules.py", *files)
    git("commit", "-qam", subject, "--allow-empty")
    return git("rev-parse", "HEAD")


def is_home():
    return (git("branch", "--show-current"), git("status", "--porcelain", "-uno")) == ("work", "")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """Where the first test leaves its campaign for the others."""
    return tmp_path_factory.mktemp("found") / "out"


@pytest.fixture
def finding(cli, case, found, monkeypatch):
    """The id of the one finding in `out`, whose compiler is in `toy`."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    Path("toy").mkdir()
    Path("toy/worker.py").write_text(WORKER)
    write_rules(True)
    if not found.exists():
        cli("reduce", case, "--backend", BACKEND, "--out", found, status=1)
    shutil.copytree(found, "out")
    (folder,) = Path("out/findings").iterdir()
    return folder.name


def report(folder, finding):
    return Path(folder, "findings", finding, "report.md").read_text()


def test_a_marked_finding_is_known_until_it_is_opened(cli, case, finding):
    cli("mark", "out", finding[:3].upper(), "Filed", "--label", "toy/toy#7")
    assert "toy/toy" in report("out", finding)
    assert "toy/toy" in Path("out/index.html").read_text()
    assert cli.json("mark", "out", f"out/findings/{finding}/", "file")["known"] == "toy/toy#7"
    again = ("reduce", case, "--backend", BACKEND, "--out", "out", "--known", "none")
    (seen,) = cli.json(*again)["findings"]
    assert (seen["id"], seen["mark"], seen["known"]) == (finding, "filed", "toy/toy#7")
    assert cli.json("mark", "out", finding, "ignored")["known"] == "ignored"
    cli("mark", "out", finding, "open")
    assert "known bug" not in report("out", finding)
    cli("replay", "out", status=1)


def test_the_latest_mark_survives_a_merge_in_any_order(cli, finding):
    cli("mark", "out", finding, "ignored", "--label", "by design")
    cli("merge", "out", "--out", "later")
    assert "by design" in report("later", finding)
    cli("mark", "later", finding, "open")
    cli("merge", "later", "out", "--out", "all")
    cli("merge", "later", "--out", "out")
    assert "by design" not in report("all", finding) + report("out", finding)


def test_bad_arguments_name_their_cause(cli, finding):
    pythons = ("--python", sys.executable) * 2
    for arguments, cause in [
        (("mark", "out", "zzz", "filed"), f"no finding 'zzz'; it has\n  {finding}"),
        (("mark", "out", " ", "filed"), "id is empty"),
        (("mark", "out", finding, "done"), "'done' is no mark"),
        (("mark", "out", finding, "open", "--label", "x"), "an open finding has none"),
        (("mark", "toy", finding, "filed"), "not a campaign folder"),
        (("bisect", "out", finding), "two or more --python"),
        (("bisect", "out", finding, *pythons), "which --python does not change"),
        (("bisect", "out", finding, "--checkout", "toy"), "needs --good and --bad"),
    ]:
        assert cause in cli(*arguments, status=2).stderr


def test_a_pass_with_a_patch_or_an_option_leaves_the_releases_verdict(cli, finding):
    cli("replay", "out", status=1)
    assert "Not marked as fixed" in cli("replay", "out", "--option", "fix=true").stdout
    patch(False, build="my patch")
    (replayed,) = cli.json("replay", "out")["replayed"]
    assert replayed["status"] == "new"
    assert replayed["releases"] == {
        "toy 1": "fails",
        "toy 1 with fix=true": "passes",
        "toy 1 (my patch)": "passes",
    }


def test_a_finding_of_a_checkout_is_fixed_by_a_later_commit(cli, case, finding):
    patch(True, build="commit 1")
    cli("reduce", case, "--backend", BACKEND, "--out", "own", status=1)
    assert "build: commit 1" in report("own", finding)
    patch(False, build="commit 2")
    assert cli.json("replay", "own")["replayed"][0]["status"] == "fixed"


def test_bisect_names_the_first_python_that_fails(cli, finding):
    with sqlite3.connect("out/campaign.db") as database:
        database.execute("UPDATE findings SET record = json_set(record, '$.backend', 'aot_eager')")
    database.close()
    pythons = []
    # Each stands in for a Python with its worker. The second cannot start.
    for name, faulty in [("old", False), ("broken", None), ("new", True), ("mended", False)]:
        if faulty is not None:
            patch(faulty, build=name)
            shutil.copytree("toy", name)
        python = Path(f"{name}.sh").absolute()
        python.write_text(f"#!/bin/sh\nPYTHONPATH={name} exec '{sys.executable}' {name}/worker.py")
        python.chmod(0o755)
        pythons.append(str(python))
    result = cli.json("bisect", "out", finding, *(f"--python={p}" for p in pythons), status=3)
    assert (result["last_good"], result["candidates"]) == (pythons[0], pythons[1:3])
    assert "| toy 1 (new) | fails |" in report("out", finding).replace("\\", "")


@pytest.fixture
def history(finding):
    """Commits by subject. One does not build, and the fault comes with `plant`."""
    git("init", "-qb", "work")
    write_rules(False)
    commits = {"start": commit("start"), "break": commit("break", "broken")}
    git("rm", "-q", "broken")
    commits["mend"] = commit("mend")
    write_rules(True)
    return commits | {"plant": commit("plant"), "end": commit("end", "generated", "notes")}


def bisect(finding, good, bad, *flags):
    return ("bisect", "out", finding, "--checkout", "toy", "--good", good, "--bad", bad, *flags)


def test_bisect_finds_a_planted_change_past_a_commit_that_does_not_build(cli, finding, history):
    Path("toy/mine").write_text("untracked")
    # It writes a file that a later commit tracks, and edits one that all do.
    build = "test ! -e broken && { test -e notes || { touch generated; echo >>worker.py; }; }"
    build += " && git rev-parse HEAD >built"
    result = cli.json(*bisect(finding, history["start"], "work~", "--build", build))
    assert (result["first_bad"], result["last_good"]) == (history["plant"], history["mend"])
    skipped = [probe["name"] for probe in result["tried"] if probe["result"] == "unjudged"]
    assert skipped == [history["break"]]
    assert is_home()
    assert Path("toy/mine").read_text() == "untracked"
    assert Path("toy/built").read_text().strip() == history["end"]
    kept = Path("out/bisect", finding)
    assert json.loads((kept / "result.json").read_text()) == result
    assert "worker.py" in (kept / f"{history['start'][:10]}.patch").read_text()
    assert any(kept.glob("*.files/generated"))
    assert f"| the first bad commit | {history['plant'][:10]} |" in report("out", finding)


def test_bisect_gives_a_range_where_it_cannot_tell(cli, finding, history):
    build = "test $(git log -1 --format=%s) != plant"
    result = cli.json(*bisect(finding, history["mend"], "work", "--build", build), status=3)
    assert (result["outcome"], result["first_bad"]) == ("range", None)
    assert result["candidates"] == [history["plant"], history["end"]]


def test_bisect_refuses_wrong_ends_and_a_dirty_checkout(cli, finding, history):
    assert "no such commit" in cli(*bisect(finding, "v9", "work"), status=2).stderr
    assert "must be the older" in cli(*bisect(finding, "work", "work~"), status=2).stderr
    assert "fails on --good" in cli(*bisect(finding, "work~", "work"), status=2).stdout
    assert is_home()
    Path("toy/notes").write_text("mine")
    assert "changes, to notes" in cli(*bisect(finding, "work~4", "work"), status=2).stderr
    assert Path("toy/notes").read_text() == "mine"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_bisection_leaves_the_checkout_on_its_branch(finding, history, stop):
    arguments = bisect(finding, "work~4", "work~", "--build", "touch building; sleep 600")
    with subprocess.Popen(["conformance", *arguments]) as bisection:
        wait_until(Path("toy/building").exists)
        assert not is_home()
        for _ in range(2):
            bisection.send_signal(stop)
            time.sleep(0.01)
    if stop == signal.SIGINT:
        assert (bisection.returncode, is_home()) == (3, True)
    wait_until(is_home)
