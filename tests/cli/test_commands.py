"""Verdicts, exit statuses and messages of the commands other than `fuzz`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.mark.parametrize(
    ("fault", "limit", "verdict", "status", "words"),
    [
        ("segfault", (), "crash", 1, "Segmentation fault"),
        ("hang", ("--timeout", "0.5s"), "timeout", 1, "no result within 0.5 s"),
        ("hog", ("--memory", "400M"), "crash", 1, "memory limit"),
        ("hog-once", ("--memory", "400M"), "pass", 0, ""),
        ("killed", (), "crash", 1, "Killed"),
        ("killed-once", (), "pass", 0, ""),
        ("full-gpu", (), "crash", 1, "out of memory"),
        ("full-gpu-once", (), "pass", 0, ""),
        ("segfault-once", (), "crash", 1, "Segmentation fault"),
        ("decline", (), "unsupported", 3, "declined"),
        ("segfault-in-eager", (), "inconclusive", 3, "own eager run died"),
    ],
)
def test_a_misbehaving_worker_is_a_verdict(cli, case, fault, limit, verdict, status, words):
    output = cli("check", case, "--backend", cli.faulty(fault), *limit, status=status).stdout
    assert re.search(f": {verdict}(: .*)?{words}", output)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--backend", "exec:false"), "exit status 1 at start-up"),
        (("--backend", "aot_eager", "--python", "false"), "cannot run here"),
    ],
)
def test_a_broken_back_end_is_status_3_and_no_finding(cli, arguments, words):
    assert words in cli("fuzz", "--cases", 2, *arguments, status=3).stderr
    assert not Path("conformance-out/findings").exists()


def test_a_worker_that_breaks_the_protocol_is_named(cli, case):
    assert "not JSON" in cli("check", case, "--backend", cli.faulty("garbage"), status=3).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "a command is needed"),
        (("fuzz", "--time", "5 moons"), "--time '5 moons': expected a time"),
        (("fuzz", "--time", "0s"), "expected a time"),
        (("fuzz", "--cases", "-3"), "above 0"),
        (("fuzz", "--seed", "x"), "whole number"),
        (("fuzz", "--shard", "4/4"), "from 0 to 3"),
        (("fuzz", "--memory", "lots"), "expected a size"),
        (("fuzz", "--backend", "glow"), "unknown back end 'glow'"),
        (("fuzz", "--option", "speed=9"), "knows 'speed'"),
        (("fuzz", "--option", "inductor:freezing=true"), "not among the back ends"),
        (("fuzz", "--python", "./nowhere"), "no such program"),
        (("fuzz", "--known", "nowhere.json"), "nowhere.json: No such file"),
        (("fuzz", "--profile", "nonesuch"), "nonesuch"),
        (("check", "nowhere.json"), "nowhere.json: No such file"),
        (("check", "."), "is a folder"),
        (("run", "--suite", "nonesuch"), "one of the suites accuracy, backward"),
        (("run", "--suite", "complex", "--filter", "zzz"), "names look like"),
    ],
)
def test_bad_usage_is_status_2_and_names_the_cause(cli, arguments, words):
    done = cli(*arguments, status=2)
    assert words in done.stderr
    assert done.stdout == ""


def test_a_case_saved_on_windows_reads_the_same(cli, case):
    text = json.dumps(json.loads(case.read_text()), indent=2, sort_keys=True)
    case.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert cli.json("check", case)["verdicts"] == {"pass": 1}


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_a_case_in_another_encoding_is_refused_by_name(cli, case, encoding):
    case.write_text(case.read_text().replace('"fn"', '"fé"'), encoding=encoding)
    assert f"{case}: is not UTF-8 text" in cli("check", case, status=2).stderr


def test_reduce_keeps_the_original_and_says_what_to_open(cli, case):
    output = cli("reduce", case, "--backend", cli.faulty("raise"), "--out", "out", status=1).stdout
    (folder,) = Path("out/findings").iterdir()
    assert f"Open {folder}/report.md" in output
    for name, operators in [("case", ["cos"]), ("original", ["sin", "cos", "exp"])]:
        body = json.loads((folder / f"{name}.json").read_text())["functions"][0]["body"]
        assert [statement["op"] for statement in body] == operators


def test_the_same_seed_gives_the_same_programs_whatever_the_jobs(cli):
    def cases(folder, *arguments):
        cli("gen", "--cases", 40, "--out", folder, *arguments)
        return [path.read_text() for path in sorted(Path(folder).iterdir())]

    alone = cases("alone", "--seed", 7, "--jobs", 1)
    assert len(set(alone)) == 40
    assert cases("together", "--seed", 7, "--jobs", 3) == alone
    assert not set(cases("other", "--seed", 8)) & set(alone)


def test_a_suite_fails_unless_its_failures_are_expected(cli):
    command = ("run", "--suite", "complex", "--filter", "cos/*", "--backend", cli.faulty("raise"))
    summary = cli.json(*command, "--junit", "junit.xml", status=1)
    assert [finding["hits"] for finding in summary["findings"]] == [summary["cases"]]
    assert len(ElementTree.parse("junit.xml").findall(".//testcase")) == summary["cases"]
    Path("expected.txt").write_text("# no rule yet\r\ncos/*  # all of them\r\n")
    assert cli.json(*command, "--expect", "expected.txt")["findings"] == []


@pytest.mark.parametrize(
    "suite",
    [
        "complex",
        "scalars",
        "backward",
        "mutation",
        "dynamic",
        "frontend",
        "higher_order",
        "surroundings",
        "scale",
        "optimizers",
        "linalg",
        "random",
        "regressions",
    ],
)
def test_the_embedded_compiler_passes_the_suite(cli, suite):
    summary = cli.json("run", "--suite", suite)
    assert summary["verdicts"] == {"pass": summary["cases"]}


def test_the_embedded_compiler_has_none_of_inductors_bugs(cli):
    results = cli.json("run", "--suite", "bugs", status=1)["results"]
    others = {(it["verdict"], it["detail"]) for it in results if it["verdict"] != "pass"}
    assert others == {("unsupported", "the compiler takes no derivative inside a function")}


def test_a_gradient_of_overwritten_data_is_a_lost_error(cli):
    flags = ("--filter", "autograd/saved_input_changes/*", "--option", "plant=lost_version_check")
    summary = cli.json("run", "--suite", "mutation", *flags, status=1)
    assert summary["verdicts"] == {"mismatch": 2}


def test_accuracy_measures_eager_too_and_draws_the_plane(cli):
    summary = cli.json("run", "--suite", "accuracy", "--out", "out")
    assert summary["verdicts"] == {"pass": 50}
    assert [row["backend"] for row in summary["accuracy"]] == ["cpu", "eager"] * 50
    assert all(0 < row["worst_ulps"] <= 4 for row in summary["accuracy"][::2])
    for backend in ("cpu", "eager"):
        assert len(ElementTree.parse(f"out/accuracy/{backend}.svg").findall("{*}g")) == 50


def test_the_launcher_says_how_to_get_an_installer(tmp_path):
    for tool in ("bash", "dirname", "readlink", "sha256sum", "cut"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    launcher = Path(__file__).parents[2] / "conformance"
    environment = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run([launcher, "ops"], env=environment, capture_output=True, text=True)
    assert done.returncode == 3
    assert "micromamba-installation" in done.stderr


def test_the_launcher_names_a_cache_that_it_cannot_make(tmp_path):
    (tmp_path / "micromamba").touch(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "CONFORMANCE_CACHE": "/dev/null/cache"}
    launcher = Path(__file__).parents[2] / "conformance"
    done = subprocess.run([launcher, "ops"], env=environment, capture_output=True, text=True)
    assert (done.returncode, "set CONFORMANCE_CACHE" in done.stderr) == (3, True)


def test_a_reader_that_leaves_early_gets_no_error_message(cli):
    pipeline = "conformance gen --cases 2000 --seed 1 | head -n 1"
    done = subprocess.run(pipeline, shell=True, capture_output=True, text=True)
    assert (done.stdout.count("\n"), "error" in done.stderr.lower()) == (1, False)


def test_a_workers_command_can_have_commas(cli, case):
    backends = cli.faulty("raise", trigger="tan,atan") + ",cpu"
    assert cli.json("check", case, "--backend", backends)["verdicts"] == {"pass": 2}


def test_a_malformed_greeting_is_status_3(cli, case):
    Path("worker.sh").write_text("""read -r line; echo '{"ready": true, "environment": 7}'""")
    done = cli("check", case, "--backend", "exec:sh worker.sh", status=3)
    assert "broke the worker protocol" in done.stderr


def test_instructions_that_the_processor_lacks_are_no_finding(cli, case):
    assert (
        "doesn't have neon" in cli("check", case, "--option", "instructions=neon", status=3).stderr
    )


def test_a_right_gradient_is_no_finding_where_eagers_formula_is_wrong(cli):
    case = Path(__file__).with_name("index_add_complex_alpha.json")
    assert "finite differences refute eager" in cli("check", case, status=3).stdout


def test_a_right_gradient_is_no_finding_where_eager_read_overwritten_data(cli):
    case = Path(__file__).with_name("kron_reads_overwritten_data.json")
    assert "the call went on to overwrite" in cli("check", case, status=3).stdout


def test_an_unknown_target_gets_the_list_of_known_ones():
    dev = Path(__file__).parents[2] / "dev"
    done = subprocess.run([dev, "target", "../torch"], capture_output=True, text=True)
    assert (done.returncode, "models" in done.stderr.partition("The targets are:")[2]) == (2, True)
