"""Each finding names its cause, and failures with one cause are one finding."""

import importlib.metadata
import json
import sqlite3
from pathlib import Path

import pytest

BUGS = Path(__file__).parents[2] / "corpus/bugs"
RELEASE = importlib.metadata.version("torch")


def know(**entry):
    bugs = [{"label": "tracker#7", **entry}]
    Path("known.json").write_text(
        json.dumps({"format": "conformance-known-bugs", "version": 2, "bugs": bugs})
    )
    return "--known", "known.json"


def with_operators(case, *names):
    program = json.loads(case.read_text())
    for statement, name in zip(program["functions"][0]["body"], names, strict=True):
        statement["op"] = name
    case.write_text(json.dumps(program))
    return case


def old_folder():
    Path("old").mkdir()
    database = sqlite3.connect("old/campaign.db")
    database.executescript(Path(__file__).with_name("campaign_v1.sql").read_text())
    return database


def test_the_part_that_a_worker_names_is_in_the_title_the_report_and_the_json(cli, case):
    backend = ("--backend", cli.faulty("parts+cos*2+none"))
    (finding,) = cli.json("reduce", case, *backend, status=1)["findings"]
    assert finding["title"] == "cos(float32): wrong values (in rule for cos)"
    assert (finding["culprit"], finding["culprit_source"]) == ("rule for cos", "rules.c:3")
    assert "rules.c:3" in Path(finding["dir"], "report.md").read_text()


@pytest.mark.parametrize(("fault", "culprit"), [("cos*2", "rule for cos"), ("blind-to-neg", None)])
def test_a_part_that_cannot_be_off_neither_hides_the_culprit_nor_is_it(cli, case, fault, culprit):
    program = json.loads(case.read_text())
    program["tensors"][0]["neg"] = True
    case.write_text(json.dumps(program))
    backend = ("--backend", cli.faulty(f"vital-parts+{fault}+none"))
    (finding,) = cli.json("reduce", case, *backend, status=1)["findings"]
    assert finding["culprit"] == culprit


def test_two_faulty_parts_are_two_findings(cli, case):
    backend = ("--backend", cli.faulty("parts+sin*2+cos*2+none"))
    for names in [("sin", "abs", "exp"), ("abs", "cos", "exp"), ("exp", "abs", "sin")]:
        cli("reduce", with_operators(case, *names), *backend, status=1)
    replayed = cli.json("replay", "conformance-out", status=1)["findings"]
    assert sorted((finding["culprit"], finding["hits"]) for finding in replayed) == [
        ("rule for cos", 1),
        ("rule for sin", 2),
    ]


def test_two_faulty_parts_of_one_operator_are_two_findings(cli, case):
    culprits = []
    for parts in ("parts", "other-parts"):
        Path("mode").write_text(f"{parts}+sin*2+none")
        summary = cli.json("reduce", case, "--backend", cli.faulty("from-file"), status=1)
        culprits += [finding["culprit"] for finding in summary["findings"]]
    assert culprits == ["rule for sin", "other rule for sin"]


def test_a_bystander_is_neither_in_the_title_nor_the_culprit(cli, case):
    program = json.loads(case.read_text())
    program["tensors"][0]["neg"] = True
    case.write_text(json.dumps(program))
    backend = ("--backend", cli.faulty("parts+blind-to-neg+none"))
    (finding,) = cli.json("reduce", with_operators(case, "sin", "tan", "exp"), *backend, status=1)[
        "findings"
    ]
    assert finding["title"] == "any operator on float32 with a neg-bit input: wrong values"


def test_a_duplicate_is_kept_and_can_be_reduced_by_itself(cli, case):
    backend = ("--backend", cli.faulty("sin*2+none"))
    cli("reduce", case, *backend, status=1)
    other = with_operators(case, "tanh", "sin", "sqrt")
    (finding,) = cli.json("reduce", other, *backend, status=1)["findings"]
    cli("merge", "conformance-out", "--out", "merged")
    for folder in (Path(finding["dir"]), Path("merged/findings", finding["id"])):
        (duplicate,) = (folder / "duplicates").iterdir()
        assert "tanh" in duplicate.read_text()
    cli("reduce", duplicate, *backend, "--out", "apart", status=1)


@pytest.mark.parametrize(
    ("command", "faults", "entry", "status"),
    [
        ("reduce", "parts+cos*2", {"culprit": "rule for cos"}, 0),
        ("check", "parts+cos*1.001", {"culprit": "rule for cos"}, 0),
        ("reduce", "parts+exp*2", {"culprit": "rule for cos"}, 1),
        ("check", "parts+exp*2", {"culprit": "rule for cos"}, 1),
        ("check", "parts+cos*2", {"culprit": "rule for cos", "symptom": "slightly wrong *"}, 1),
        ("check", "parts+cos*2", {"culprit": "rule for cos", "layer": "other"}, 1),
        ("check", "cos*2", {"needs": ["cos()"]}, 0),
        ("check", "exp*2", {"needs": ["cos()"]}, 1),
    ],
)
def test_a_known_cause_covers_only_itself(cli, case, command, faults, entry, status):
    known = know(**{"symptom": "wrong values"} | entry)
    cli(command, case, "--backend", cli.faulty(faults + "+none"), *known, status=status)


@pytest.mark.parametrize(
    ("fixed_in", "status"),
    [({"torch": "2.9.0"}, 1), ({"torch": RELEASE}, 1), ({"torch": "10.0"}, 0), ({"tvm": "0"}, 0)],
)
def test_a_known_bug_excuses_nothing_from_the_release_that_fixed_it(cli, fixed_in, status):
    known = know(symptom="*", fixed_in=fixed_in)
    cli(
        "check",
        BUGS / "symbolic_grad_mode.json",
        "--backend",
        "dynamo:eager",
        *known,
        status=status,
    )


def test_a_second_fault_behind_a_known_culprit_is_caught(cli, case):
    known = know(symptom="wrong values", culprit="rule for *")
    backend = ("--backend", cli.faulty("parts+sin*2+raise", "exp"))
    cli("check", case, *backend, *known, status=1)
    for culprit in ("sin", "cos"):
        known = know(symptom="wrong values", culprit=f"rule for {culprit}")
        cli("check", case, "--backend", cli.faulty("parts+sin*2+cos*2+none"), *known, status=1)


def test_a_vendor_is_not_blamed_for_what_dynamo_alone_gets_wrong(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "backends/python"))
    backend = ("--backend", "dynamo:faulty_backend:backend", "--known", "none")
    summary = cli.json("check", BUGS / "symbolic_grad_mode.json", *backend, status=3)
    (reasons,) = [counts["reasons"] for counts in summary["backends"].values()]
    assert summary["findings"] == []
    assert reasons["inconclusive"] == {"dynamo:eager does not pass the program either": 1}


def test_the_embedded_compiler_names_its_part_and_keeps_its_id_of_format_1(cli, case):
    flags = ("--option", "plant=inexact_exp", *know(id="09149b"))
    (finding,) = cli.json("reduce", case, *flags)["findings"]
    assert (finding["culprit"], finding["layer"]) == ("primitive exp", "final")


def test_a_failure_joins_its_finding_in_a_folder_of_format_1(cli, case):
    with old_folder() as database:
        database.execute("UPDATE findings SET record = json_set(record, '$.culprit', 'exp')")
        cause = 'cpu {"plant": "inexact_exp"} slight mismatch in exp at final'
        database.execute("UPDATE causes SET cause = ?", [cause])
    database.close()
    flags = ("--option", "plant=inexact_exp", "--out", "old")
    for names in [("sin", "cos", "exp"), ("sin", "cos", "sigmoid")]:
        (finding,) = cli.json("reduce", with_operators(case, *names), *flags, status=1)["findings"]
        assert (finding["id"], finding["culprit"]) == ("0e39f0", "primitive exp")


def test_a_torch_finding_of_format_1_keeps_its_standalone_reproducer(cli):
    with old_folder() as database:
        database.execute(
            "UPDATE findings SET record = json_remove(json_set(record, '$.backend', 'inductor',"
            " '$.options', json_object('cpp.simdlen', '1')), '$.culprit', '$.first_failing_layer')"
        )
    database.close()
    cli("merge", "old", "--out", "new")
    script = Path("new/findings/0e39f0/repro.py").read_text()
    assert "torch._inductor.config.cpp.simdlen = 1" in script
    assert "torch.compile(fn)" in script
