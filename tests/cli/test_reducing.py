"""`reduce`: its jobs, its interruptions, and scripts that no program can stand for."""

import itertools
import json
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

FALSE_PASSES = Path(__file__).with_name("false_passes")


@pytest.fixture
def long_case(case):
    """24 operators in a row, one of which is `cos`."""
    program = json.loads(case.read_text())
    body = [
        {"results": [f"v{n + 1}"], "op": "cos" if n == 9 else "sin", "args": [f"v{n}"]}
        for n in range(24)
    ]
    program["functions"][0] |= {"parameters": ["v0"], "body": body, "returns": ["v24"]}
    case.write_text(json.dumps(program))
    return case


def write(name, source):
    Path(name).write_text(textwrap.dedent(source).lstrip())


def interrupt(arguments, how, after):
    """Once that many lines have said what is left. Returns them, and the standard output."""
    command = ["conformance", *map(str, arguments)]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        lines = list(itertools.islice((x for x in process.stderr if x.startswith("left")), after))
        process.send_signal(how)
        return lines, process.communicate()[0]


def operators_in(path):
    return [statement["op"] for statement in json.loads(path.read_text())["functions"][0]["body"]]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_reduction_keeps_its_best_case_and_goes_on_from_it(cli, long_case, how):
    arguments = ("reduce", long_case, "--backend", cli.faulty("dawdle"), "--jobs", 1)
    lines, summary = interrupt(arguments, how, after=2)
    assert [line.rpartition(": ")[2] for line in lines] == ["24 operators\n", "12 operators\n"]
    assert ("operators, not fully reduced" in summary) == (how == signal.SIGINT)
    (best,) = Path("conformance-out/reducing").glob("*/case.json")
    assert "cos" in operators_in(best) and len(operators_in(best)) <= 12

    done = cli(*arguments, "--json", status=1)
    assert "24 operators" not in done.stderr and not best.parent.exists()
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["ops"], finding["reduced"]) == (1, True)
    assert len(operators_in(Path(finding["dir"], "original.json"))) == 24


def test_however_short_the_time_each_run_gets_further(cli, case):
    arguments = ("reduce", case, "--backend", cli.faulty("dawdle"), "--time", "0.1s", "--jobs", 1)
    first = cli.json(*arguments, status=1)
    assert (first["unfinished"], first["findings"][0]["reduced"]) == (1, False)
    assert Path(first["findings"][0]["dir"], "report.md").exists()
    summaries = (cli.json(*arguments, status=1) for _ in range(20))
    (finding,) = next(each for each in summaries if not each["unfinished"])["findings"]
    assert finding["ops"] == 1


def test_jobs_work_at_once_and_find_what_one_does(cli, long_case):
    def reduce(jobs):
        test = f"echo + >>{Path.cwd()}/log; sleep 0.{jobs - 1}; echo - >>{Path.cwd()}/log; "
        test += "grep -q cos case.json && test $(grep -c sin case.json) -gt 1"
        flags = ("--test", test, "--jobs", jobs, "--out", jobs)
        (finding,) = cli.json("reduce", long_case, *flags, status=1)["findings"]
        return Path(finding["dir"], "case.json").read_text()

    alone = reduce(1)
    assert "+\n+" not in Path("log").read_text()
    assert reduce(3) == alone
    assert "+\n+\n+" in Path("log").read_text()


def test_a_model_that_is_too_large_for_a_program_ends_as_one_operator_of_its_layer(
    cli, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(FALSE_PASSES))
    write(
        "nets.py",
        """
        import torch

        class Gate(torch.nn.Module):
            def forward(self, x):
                y = x * 3
                return torch.nn.functional.gelu(y) + x

        def make(width):
            return torch.nn.Sequential(torch.nn.Linear(4, width), Gate(), torch.nn.Tanh())
        """,
    )
    write(
        "train.py",
        """
        import sys, torch, nets
        with torch.no_grad():
            torch.compile(nets.make(int(sys.argv[1])))(torch.randn(1, 4))
        """,
    )
    flags = ("--backend", "dynamo:faulty:double_gelu", "--jobs", 1, "--json", "--", 20_000)
    (finding,) = json.loads(cli("reduce", "train.py", *flags, status=1).stdout)["findings"]
    assert operators_in(Path(finding["dir"], "case.json")) == ["gelu"]
    assert finding["origins"] == [{"module": "1", "file": str(Path.cwd() / "nets.py"), "line": 6}]
    assert "layer 1, nets.py:6" in Path(finding["dir"], "report.md").read_text()


def test_a_failure_that_capture_loses_is_reduced_in_the_users_source_across_a_kill(cli):
    write(
        "helpers.py",
        """
        import torch
        def shift(x):
            return x.exp() + torch.compiler.is_compiling()
        """,
    )
    write(
        "bug.py",
        """
        import torch
        from helpers import shift
        assert torch.compile(shift)(torch.zeros(())) == 1
        """,
    )
    arguments = ("reduce", "bug.py", "--backend", "dynamo:eager", "--jobs", 1)
    lines, _ = interrupt(arguments, signal.SIGKILL, after=2)
    done = cli(*arguments, "--json", status=1)
    assert lines[0] not in done.stderr and "does not show" not in done.stderr
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["verdict"], finding["ops"], finding["reduced"]) == ("mismatch", None, True)
    reproducer = Path(finding["dir"], "repro.py")
    assert not any(word in reproducer.read_text() for word in (".exp()", "helpers"))
    ran = subprocess.run([sys.executable, reproducer], capture_output=True, text=True)
    assert ran.returncode == 1 and "AssertionError" in ran.stderr
