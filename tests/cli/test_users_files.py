"""No command loses what a user wrote, or publishes what is the user's own."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

# A worker whose errors hold all that a report must not.
LEAKY_WORKER = r"""
import json, sys
failure = {
    "type": "OSError",
    "message": "\x1b[31mno rule\x1b[0m\x07 in /home/ann/rules.txt",
    "trace": "OSError: g++ -I/home/ann/include\x00\x7f\r\n",
}
input()
print(json.dumps({"ready": True, "environment": {"sdk": "/home/ann/sdk"}}), flush=True)
for line in sys.stdin:
    print(json.dumps({"compiled": [{"raised": failure}]}), flush=True)
"""


def contents(folder: str | Path) -> dict[str, bytes]:
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def append(path: Path, text: str) -> str:
    path.write_text(path.read_text() + text)
    return path.read_text()


@pytest.fixture
def reduce(cli, case):
    """Makes one finding in the campaign `out`, and returns its folder."""

    def run() -> Path:
        cli(
            "reduce",
            case,
            "--backend",
            "variant",
            "--option",
            "error=cos",
            "--out",
            "out",
            status=1,
        )
        (folder,) = Path("out/findings").iterdir()
        return folder

    return run


def test_edits_outlive_every_command_and_news_goes_beside_them(cli, reduce):
    folder = reduce()
    shutil.copytree("out", "other")
    files = [*folder.iterdir(), Path("out/index.html")]
    edited = {path: append(path, "\n# mine\n") for path in files}
    cli("replay", "out", status=1)
    cli("merge", "other", "--out", "out")
    reduce()
    assert "out/index.new.html" in cli("report", "out").stdout
    assert {path: path.read_text() for path in files} == edited
    assert [path.name for path in folder.glob("*.new.*")] == ["report.new.md"]
    assert "| Release |" in (folder / "report.new.md").read_text()

    (folder / "report.md").unlink()
    cli("replay", "out", status=1)
    assert "| Release |" in (folder / "report.md").read_text()
    assert not list(folder.glob("*.new.*"))


def test_merging_keeps_each_shards_edits_once(cli, reduce):
    folder = reduce().relative_to("out")
    for shard in ("a", "b"):
        shutil.copytree("out", shard)
        append(shard / folder / "report.md", f"edited in {shard}")
        (shard / folder / "notes.txt").write_bytes(b"\xff\xfe" + shard.encode())
    cli("merge", "out", "a", "b", "--out", "all")
    once = contents("all" / folder)
    assert once["report.md"].endswith(b"in a") and once["report.2.md"].endswith(b"in b")
    assert (once["notes.txt"], once["notes.2.txt"]) == (b"\xff\xfea", b"\xff\xfeb")
    cli("merge", "b", "a", "--out", "all")
    assert contents("all" / folder) == once


def test_a_folder_without_a_ledger_keeps_its_report_and_renews_its_page(cli, reduce):
    report = reduce() / "report.md"
    edited = append(report, "mine")
    Path("out/.written").unlink()
    cli("replay", "out", status=1)
    assert report.read_text() == edited
    assert "Replayed on" in Path("out/index.html").read_text()


@pytest.mark.parametrize("owner", ["site", "database", "database of version 1", "cut copy"])
def test_someone_elses_folder_is_refused_and_left_alone(cli, case, owner):
    Path("theirs").mkdir()
    if owner == "site":
        Path("theirs/index.html").write_text("my site")
    elif owner == "cut copy":
        Path("theirs/campaign.db").touch()
        Path("theirs/campaign.db-wal").write_text("the only copy")
    else:
        with contextlib.closing(sqlite3.connect("theirs/campaign.db")) as database:
            version = int(owner.endswith("1"))
            database.executescript(f"CREATE TABLE voters(name); PRAGMA user_version = {version}")
    before = contents("theirs")
    for command in (("fuzz",), ("reduce", case), ("run", "--suite", case)):
        assert "theirs" in cli(*command, "--out", "theirs", status=2).stderr
    cli("report", "theirs", status=2)
    assert contents("theirs") == before


@pytest.mark.parametrize(("command", "file"), [("bundle", "run"), ("gen", "case-000000.json")])
def test_cases_are_not_written_over_other_files(cli, command, file):
    Path(file).write_text("mine")
    assert file in cli(command, "--cases", 1, "--out", ".", status=2).stderr
    assert Path(file).read_text() == "mine"


def test_an_empty_database_is_no_campaign_but_one_can_start_there(cli):
    Path("out").mkdir()
    Path("out/campaign.db").touch()
    for command in ("report", "replay"):
        assert "campaign.db is empty" in cli(command, "out", status=2).stderr
    cli("fuzz", "--cases", 1, "--seed", 1, "--profile", "core", "--out", "out")


def test_merge_goes_on_past_bad_shards_and_names_them(cli, reduce):
    folder = reduce().relative_to("out")
    whole = Path("out/campaign.db").read_bytes()
    shards = {"empty": b"", "text": b"no database" * 99, "cut": whole[: len(whole) // 2]}
    for name, data in shards.items():
        Path(name).mkdir()
        Path(name, "campaign.db").write_bytes(data)
    errors = cli("merge", *shards, "absent", "out", "--out", "all", status=2).stderr
    assert set(re.findall(r"skipped (\w+)", errors)) == {*shards, "absent"}
    assert contents("all" / folder) == contents("out" / folder)
    assert folder.name in Path("all/index.html").read_text()


def test_output_goes_through_links_pipes_and_standard_output(cli, case):
    run = ("run", "--suite", case, "--junit")
    Path("soft").symlink_to("target.xml")
    cli(*run, "soft")
    assert Path("soft").is_symlink() and "<testsuites>" in Path("target.xml").read_text()
    os.link("target.xml", "hard")
    cli("check", case, "--save", "hard")
    assert "conformance-case" in Path("target.xml").read_text()

    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        cli(*run, "pipe")
        assert "<testsuites>" in pipe.read()

    Path("log").write_text("earlier\n")
    Path("stdout").symlink_to("/proc/self/fd/1")
    with open("log", "a") as log:
        subprocess.run(["conformance", *run, "stdout"], stdout=log, check=True)
    assert re.match(r"earlier\n.*\(all\).*<testsuites>", Path("log").read_text(), re.DOTALL)


def test_a_file_system_without_locks_is_named(cli, monkeypatch):
    source = """
        #include <errno.h>
        extern "C" int fcntl(int, int, ...) { errno = ENOLCK; return -1; }
        extern "C" int fcntl64(int, int, ...) { errno = ENOLCK; return -1; }
    """
    compiler = ["c++", "-xc++", "-shared", "-fPIC", "-o", "no_locks.so", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(Path("no_locks.so").resolve()))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")
    assert "file system without locks" in cli("fuzz", "--cases", 1, status=2).stderr


def test_what_gets_published_has_no_command_path_or_control_byte(cli, case):
    Path("worker.py").write_text(LEAKY_WORKER)
    flags = ("--backend", f"exec:{sys.executable} worker.py --token hunter2")
    flags += ("--option", "sdk=/home/ann/sdk", "--junit", "junit.xml", "--out", "out")
    cli("run", "--suite", case, *flags, status=1)
    pages = Path("out").rglob("*.html")
    for file in ("junit.xml", *pages, *Path("out").glob("findings/*/report.md")):
        text = Path(file).read_bytes()
        assert b"rules.txt" in text
        assert not re.search(rb"hunter2|worker\.py|/home/ann|[\0-\x08\x0b-\x1f\x7f]", text), file
        assert os.getcwd().encode() not in text
    (script,) = Path("out").glob("findings/*/repro.py")
    assert "hunter2" in script.read_text()
