"""The back end `xla`. `./dev test` installs JAX for it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from processes import descendants

SHORT_OUTPUTS = """from conformance_worker.xla import execution

whole = execution.execute


def execute(module, inputs):
    return [output[:-1] if output.ndim else output for output in whole(module, inputs)]


execution.execute = execute
"""


def is_busy_compiler(process):
    """Whether it is the embedded compiler, and has written more than its greeting."""
    with contextlib.suppress(OSError):
        writes = int(re.search(r"syscw: (\d+)", Path(f"/proc/{process}/io").read_text())[1])
        return Path(f"/proc/{process}/comm").read_text() == "conformance-cpu\n" and writes > 2


def test_xla_passes_the_regressions(cli):
    # It truncates x / x, which is just below 1 if the reciprocal is taken first.
    Path("expected.txt").write_text("out_resizes_an_input")
    flags = ("--backend", "xla", "--jobs", 1, "--expect", "expected.txt")
    summary = cli.json("run", "--suite", "regressions", *flags)
    assert summary["verdicts"] == {"pass": summary["cases"] - 1, "inconclusive": 1}


def test_the_kill_of_the_compiler_behind_xla_is_no_crash_of_xla(cli):
    command = ["conformance", "fuzz", "--backend", "xla", "--ops", "add", "--profile", "core"]
    command += ["--dtypes", "float32", "--seed", "1", "--cases", "30", "--jobs", "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as campaign:
        while not (compilers := list(filter(is_busy_compiler, descendants(campaign.pid)))):
            assert campaign.poll() is None
            time.sleep(0.01)
        os.kill(compilers[0], signal.SIGKILL)
        summary = json.loads(campaign.communicate()[0])
    assert summary["verdicts"] == {"pass": 30}


def test_an_output_that_is_too_short_is_a_crash_and_not_read_past_its_end(cli, case, monkeypatch):
    cli("check", case, "--backend", "xla")
    Path("sitecustomize.py").write_text(SHORT_OUTPUTS)
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    assert "ShortOutput" in cli("check", case, "--backend", "xla", status=1).stdout


def test_stablehlo_keeps_complex_types_in_the_forward_and_the_backward(cli):
    case = Path(__file__).parents[2] / "corpus/regressions/gradients_meet_at_a_shared_cast.json"
    forward, backward = cli("compile", case, "--emit", "stablehlo").stdout.split("// -----")
    assert "%arg0: tensor<1xcomplex<f64>>" in forward
    assert "-> (tensor<1xcomplex<f64>>)" in backward


def test_without_jax_xla_cannot_run_and_says_how_to_get_it(cli, case, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_CACHE", "nowhere")
    flags = ("--backend", "xla", "--python", sys.executable)
    assert "`./dev jax` installs it" in cli("check", case, *flags, status=3).stderr
