"""The back end `xla`. `./dev test` installs JAX for it."""

import sys
from pathlib import Path


def test_xla_agrees_with_eager_on_every_kind_of_primitive(cli):
    summary = cli.json("run", "--suite", "regressions", "--backend", "xla", "--jobs", 1)
    assert summary["verdicts"] == {"pass": summary["cases"]}


def test_stablehlo_keeps_complex_types_in_the_forward_and_the_backward(cli):
    case = Path(__file__).parents[2] / "corpus/regressions/acosh_gradient_below_minus_one.json"
    forward, backward = cli("compile", case, "--emit", "stablehlo").stdout.split("// -----")
    assert "chlo.acosh" in forward
    assert "complex<f" in forward
    assert "stablehlo.sqrt" in backward


def test_without_jax_xla_cannot_run_and_says_how_to_get_it(cli, case, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_CACHE", "nowhere")
    flags = ("--backend", "xla", "--python", sys.executable)
    assert "`./dev jax` installs it" in cli("check", case, *flags, status=3).stderr
