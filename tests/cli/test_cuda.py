"""The GPU back end and its bundles, on the simulator and on a GPU if there is one."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HAS_GPU = subprocess.run(["conformance", "doctor", "--backend", "cuda"]).returncode == 0

SHARES = {
    "complex": "[ef][fix][tnp]*/complex64",
    "scalars": "m*",
    "backward": "[ls]o*",
    "mutation": "o*",
    "dynamic": "s*",
    "frontend": "while/*",
    "linalg": "*/@(singular|indefinite)/float32",
    "regressions": "[cip]*",
    "bugs": "conj*",
}


@pytest.mark.parametrize("suite", SHARES)
def test_a_share_of_each_suite_passes_on_the_simulator(cli, suite):
    flags = ("--filter", SHARES[suite], "--backend", "cuda-sim", "--jobs", 1)
    summary = cli.json("run", "--suite", suite, *flags)
    assert summary["verdicts"] == {"pass": summary["cases"]}


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
@pytest.mark.parametrize("suite", ["regressions", "mutation"])
def test_a_suite_passes_on_the_gpu(cli, suite):
    summary = cli.json("run", "--suite", suite, "--backend", "cuda")
    assert summary["verdicts"] == {"pass": summary["cases"]}


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_without_a_gpu_cuda_is_status_3_and_says_why(cli, case):
    assert "driver" in cli("check", case, "--backend", "cuda", status=3).stderr
    flags = ("--backend", "aot_eager", "--option", "device=cuda")
    assert "has no GPU here" in cli("check", case, *flags, status=3).stderr


def test_compile_takes_the_options_of_the_gpu(cli, case):
    assert "__global__" in cli("compile", case, "--emit", "cuda", "--option", "split_from=2").stdout


def test_a_kernels_fault_is_a_finding_that_says_simulated(cli, case):
    flags = ("--backend", "cuda-sim", "--option", "kernel_fault=one_thread_too_many")
    (finding,) = cli.json("reduce", case, *flags, status=1)["findings"]
    assert "out-of-bounds access to global memory (simulated)" in finding["title"]
    assert "on a simulated GPU" in Path(finding["dir"], "report.md").read_text()


def test_a_bundle_runs_elsewhere_and_its_results_come_home(cli):
    cli("bundle", "--cases", 4, "--seed", 1, "--profile", "core", "--out", "packed")
    shutil.move("packed", "far away")

    def run(*arguments):
        command = ["far away/run", "--backend", "cuda-sim", *arguments]
        return subprocess.run(command, env={"PATH": ""}, capture_output=True, text=True)

    libraries = subprocess.check_output(["readelf", "-d", "far away/run"], text=True)
    assert not any(name in libraries for name in ("torch", "LLVM", "fmt", "stdc++", "cuda", "mkl"))
    versions = subprocess.check_output(["readelf", "--version-info", "far away/run"], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions))) <= 28
    assert run().stdout.startswith("4 of 4 cases pass on a simulated GPU")
    assert run("--kernel-fault", "one_thread_too_many", "--out", "faulty").returncode == 1
    assert "no kernel fault 'typo'" in run("--kernel-fault", "typo").stderr
    for _ in range(2):
        cli("merge", "far away/results", "faulty", "--out", "home")
    assert "8 cases in 2 runs" in Path("home/index.html").read_text()
    (finding,) = Path("home/findings").iterdir()
    assert json.loads((finding / "case.json").read_text())["functions"]

    rows = [line.split() for line in run("--bench").stdout.splitlines()[3:]]
    assert len(rows) == 10
    assert all(float(row[1]) > 0 for row in rows)

    cases = Path("far away/cases.jsonl")
    cases.write_bytes(cases.read_bytes()[:-10])
    assert "ends in the middle of a line" in run().stderr


def test_large_cases_do_not_overfill_a_bundle(cli):
    cli("bundle", "--cases", 3, "--seed", 5, "--profile", "scale", "--out", "packed")
    assert len(Path("packed/cases.jsonl").read_text().splitlines()) == 1 + 3
    assert sum(file.stat().st_size for file in Path("packed").rglob("*")) < 40e6
    assert "at most 10000" in cli("bundle", "--cases", 10_001, "--out", "more", status=2).stderr
