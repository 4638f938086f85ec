"""Flags and files as people write them, and cases that try to be more than data."""

import json
import os
import subprocess
from pathlib import Path

import pytest

FALSE_PASSES = Path(__file__).with_name("false_passes")


def edit(case: Path, op: str = "sin", **keys: object) -> Path:
    program = json.loads(case.read_text()) | keys
    program["functions"][0]["body"][0]["op"] = op
    case.write_text(json.dumps(program))
    return case


def test_a_case_reaches_no_file_and_no_program(cli):
    Path("notes.txt").write_text("my notes")
    for name, backend, words in [
        ("writes_a_file.json", "cpu", "'aten.from_file' reaches files"),
        ("runs_a_program.json", "inductor", "may name a program"),
    ]:
        for command in (("check",), ("reduce",), ("run", "--suite")):
            done = cli(*command, FALSE_PASSES / name, "--backend", backend, status=2)
            assert words in done.stderr
    assert Path("notes.txt").read_text() == "my notes"


@pytest.mark.parametrize(
    "op",
    ["aten.save", "aten.from_file.out", "aten._print", "aten.__setattr__", "aten.add.__init__"],
)
def test_an_operator_that_leaves_the_case_is_refused(cli, case, op):
    assert f"'{op}' reaches" in cli("check", edit(case, op), status=2).stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("torch._inductor.config.cpp.cxx", "evil"),
        ("torch._inductor.config.cpp.cxx", "nan(evil)"),
        ("torch._dynamo.config.debug_dir_root", "notes"),
        ("torch._inductor.config.memory_pool", "../pool"),
        ("torch._inductor.config.cpp.__class__.threads", "1"),
        ("linker", "/bin/ld"),
        ("torch._inductor.config.aot_inductor.presets", '{"evil": {}}'),
        ("torch._inductor.config.pre_grad_fusion_options", '{"a": {"path": "/bin/ld"}}'),
        ("torch._inductor.config.pre_grad_fusion_options", '{"a": {}, "b": exit()}'),
    ],
)
def test_a_switch_that_names_something_is_refused_in_every_file(cli, case, name, value):
    edit(case, options={"switches": {name: value}})
    Path("p.toml").write_text(f"[switches]\n'{name}' = {{ chance = 1, values = ['{value}'] }}")
    for command in (("check", case), ("gen", "--cases", 1, "--profile", "p.toml")):
        assert "may name a program" in cli(*command, status=2).stderr


def test_a_suite_is_data_too(cli):
    code = 'def fn(x):\n  return aten.from_file("notes.txt", True, 2)\nfn(random(int8))'
    Path("s.toml").write_text(f"[[case]]\nop = 'a'\ndtype = 'torch.int8'\ncode = '''{code}'''")
    assert "reaches files" in cli("run", "--suite", "s.toml", status=2).stderr


def test_harmless_switches_and_the_users_own_options_stay_free(cli, case):
    switches = {"torch._inductor.config.memory_pool": "none", "fuse": "False", "threads": "1"}
    edit(case, options={"switches": switches})
    cli("check", case, "--backend", cli.faulty("none"), "--option", "linker=/bin/ld")


@pytest.mark.parametrize(
    ("op", "state", "words"),
    [
        ("sum_", None, "'sum' has no in-place form"),
        ("aten.lambda", None, "unknown operator 'aten.lambda'"),
        ("sin", ("training", "buffer"), "buffer 'training': torch.nn.Module has"),
        ("sin", ("forward", "parameter"), "parameter 'forward': torch.nn.Module has"),
        ("sin", ("_buffers", "attribute"), "attribute '_buffers': torch.nn.Module has"),
    ],
)
def test_what_python_could_not_run_is_refused(cli, case, op, state, words):
    states = [{"name": state[0], "kind": state[1], "initial": "x"}] if state else []
    assert words in cli("check", edit(case, op, state=states), status=2).stderr


def test_flags_as_people_type_them_give_the_same_cases(cli):
    clean = ("--cases", 10, "--seed", 1000, "--profile", "core")
    clean += ("--ops", "add,gelu", "--dtypes", "float32,bfloat16")
    typed = ("--cases", "1e1", "--seed", "1,000", "--profile", "Core")
    typed += ("--ops", "torch.add, F.gelu,", "--dtypes", "torch.float32, BF16")
    assert cli("gen", *typed).stdout == cli("gen", *clean).stdout


def test_back_ends_and_options_as_people_type_them(cli, case):
    flags = ("--backend", "CPU, Variant", "--option", "Cpu:fuse = False", "--option", "reuse=off")
    summary = cli.json("check", case, *flags, "--memory", "4GB", "--timeout", "00:01:00")
    assert summary["verdicts"] == {"pass": 2}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--memory", "4096"), "write 4096M"),
        (("--memory", "4M"), "--memory is less than"),
        (("--time", "8:00"), "8h00m or 8m00s"),
        (("--dtypes", "float"), "give a width"),
        (("--backend", ","), "the list is empty"),
        (("--ops", " "), "the list is empty"),
    ],
)
def test_an_ambiguous_flag_is_refused_and_makes_no_finding(cli, flags, words):
    assert words in cli("fuzz", "--cases", 1, "--jobs", 1, *flags, status=2).stderr
    assert not Path("conformance-out/findings").exists()


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_expected_failures_read_the_same_with_any_line_end(cli, case, end):
    lines = ["# ours", "other/*", f"Inductor, CPU {case.stem}  # a name with a space"]
    Path("expected.txt").write_bytes(end.join(lines).encode())
    (result,) = cli.json("run", "--suite", case, "--expect", "expected.txt")["results"]
    assert result["expected_to_fail"]


def test_slurm_gives_the_jobs_and_each_task_of_an_uneven_array_its_own_shard(cli, monkeypatch):
    for name, value in {"MIN": 0, "MAX": 7, "STEP": 2, "COUNT": 5}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "37")
    for task in (6, 7):
        monkeypatch.setenv("SLURM_ARRAY_TASK_ID", str(task))
        done = cli("fuzz", "--cases", 1, "--profile", "core", "--seed", 1, "--out", task)
        assert f"shard {task}/8, 37 jobs" in done.stderr


@pytest.mark.parametrize(("answer", "flags"), [("12", ""), ("12;north", "--clusters=north ")])
def test_the_job_scripts_own_instructions_work(tmp_path, answer, flags):
    script = (Path(__file__).parents[2] / "examples/nightly.sbatch").read_text()
    commands = [line[1:] for line in script.splitlines() if line.startswith("#  ")]
    sbatch = f'sbatch() {{ [[ $1 == --parsable ]] && echo "{answer}" || echo "$@"; }}'
    output = subprocess.check_output(
        ["bash", "-c", "\n".join([sbatch, *commands])], text=True, env={"PATH": os.defpath}
    )
    assert output.startswith(f"{flags}--dependency=afterany:12 ")
    assert "conformance merge shards/12/* --out nightly" in output
