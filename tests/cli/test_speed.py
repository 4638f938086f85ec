"""What makes a campaign fast costs no verdict: a fast toolchain, forks, and short triage."""

import json
import os
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
SINES_AND_COSINES = ("--ops", "sin,cos", "--dtypes", "float32", "--seed", 1, "--jobs", 1)


def toolchains(fast, stock):
    worker = FOLDER / "two_toolchains_worker.py"
    return "--backend", f"exec:'{sys.executable}' '{worker}' {fast} {stock}"


@pytest.mark.parametrize("fault", ["cos", "crash", "kernel_error"])
def test_a_failure_that_only_the_fast_toolchain_has_is_no_finding(cli, case, fault):
    flags = (*toolchains(fault, "none"), "--option", "toolchain=fast")
    assert cli.json("check", case, *flags)["verdicts"] == {"pass": 1}
    assert Path("log").read_text().split() == ["fast", "stock"]


def test_an_error_of_the_compiler_itself_needs_no_second_toolchain(cli, case):
    flags = (*toolchains("compiler_error", "compiler_error"), "--option", "toolchain=fast")
    assert cli.json("check", case, *flags, status=1)["verdicts"] == {"crash": 1}
    assert Path("log").read_text().split() == ["fast"]


def test_check_sees_a_failure_that_only_the_stock_toolchain_has(cli, case):
    summary = cli.json("check", case, *toolchains("none", "cos"), status=1)
    assert summary["verdicts"] == {"mismatch": 1}


def test_a_share_of_the_passes_is_repeated_on_the_stock_toolchain(cli):
    summary = cli.json("fuzz", "--cases", 20, *SINES_AND_COSINES, *toolchains("none", "none"))
    (counts,) = summary["backends"].values()
    assert counts["toolchains"] == {"fast": 18, "both": 2}


def test_a_failure_that_only_the_stock_toolchain_has_is_reduced_and_keeps_failing(cli):
    backend = toolchains("none", "sin+cos")
    summary = cli.json("fuzz", "--cases", 1, *SINES_AND_COSINES, *backend, status=1)
    (finding,) = summary["findings"]
    assert (finding["ops"], finding["status"]) == (1, "new")
    assert "toolchain" in finding["needs"]
    cli("check", Path(finding["dir"], "case.json"), *backend, status=1)


@pytest.mark.parametrize("fault", ["sin+cos+exp", "crash"])
def test_a_fault_of_the_fast_toolchain_does_not_mislead_a_reduction(cli, case, fault):
    (finding,) = cli.json("reduce", case, *toolchains(fault, "cos"), status=1)["findings"]
    assert (finding["symptom"], finding["ops"], finding["status"]) == ("wrong values", 1, "new")
    assert "cos()" in finding["needs"]


@pytest.mark.parametrize(("faults", "status"), [("cos*2", 0), ("cos*2+sin*2", 1)])
def test_a_campaign_leaves_a_known_bug_unreduced_and_finds_one_beside_it(cli, faults, status):
    bugs = [{"label": "tracker#7", "symptom": "wrong values", "culprit": "rule for cos"}]
    Path("known.json").write_text(
        json.dumps({"format": "conformance-known-bugs", "version": 2, "bugs": bugs})
    )
    flags = ("--backend", cli.faulty(f"parts+{faults}+none"), "--known", "known.json")
    summary = cli.json("fuzz", "--cases", 4, *SINES_AND_COSINES, *flags, status=status)
    assert (summary["waiting"], summary["unfinished"]) == (0, 0)
    if status == 1:
        assert [f["culprit"] for f in summary["findings"] if not f["known"]] == ["rule for sin"]
        return
    for finding in summary["findings"]:
        folder = Path(finding["dir"])
        assert (folder / "case.json").read_text() == (folder / "original.json").read_text()
    assert {finding["known"] for finding in summary["findings"]} == {"tracker#7"}


DYING_BACK_END = """
import os, signal, subprocess, torch

def backend(graph, inputs):
    if "cos" in graph.code:
        child = subprocess.Popen(["sleep", "600"])
        with open("log", "a") as log:
            print(os.getpid(), child.pid, id(torch), file=log)
        os.kill(os.getpid(), signal.SIGSEGV)
    return graph.forward
"""


def test_a_fork_of_a_cuda_build_without_a_gpu_runs_a_backward(cli):
    cache = Path(os.environ["CONFORMANCE_ENVIRONMENT"]).parent
    installed = sorted(cache.glob("torch-*-pypi/.has-torch"))
    if not installed:
        pytest.skip("`./dev torch VERSION --pypi` installs such a build")
    flags = ("--backend", "aot_eager", "--python", installed[-1].parent / "bin/python", "--jobs", 1)
    summary = cli.json("run", "--suite", "linalg", "--filter", "linalg.inv/ex*/float32", *flags)
    assert summary["verdicts"] == {"pass": 1}


def test_a_worker_that_dies_is_replaced_by_a_fork_that_leaves_nothing_behind(
    cli, case, monkeypatch
):
    Path("dying.py").write_text(DYING_BACK_END)
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    Path("cases").mkdir()
    for name in "ab":
        Path(f"cases/{name}.json").write_text(case.read_text())
    flags = ("--backend", "dynamo:dying:backend", "--jobs", 1)
    before = sum(os.times()[2:4])
    summary = cli.json("run", "--suite", "cases", *flags, status=1)
    assert summary["cpu_seconds"] == pytest.approx(sum(os.times()[2:4]) - before, abs=0.3)
    assert [result["detail"] for result in summary["results"]] == ["Segmentation fault"] * 2
    workers, children, addresses = zip(
        *map(str.split, Path("log").read_text().splitlines()), strict=True
    )
    assert len(set(workers)) > 1
    assert len(set(addresses)) == 1, "PyTorch was imported more than once"
    assert not any(Path("/proc", process).exists() for process in workers + children)
    assert not any(Path("tmp").iterdir())
