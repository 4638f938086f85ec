"""A known bug excuses itself, and nothing else."""

import json
from pathlib import Path

import pytest

FALSE_PASSES = Path(__file__).with_name("false_passes")
NEG_BIT = "* with a neg-bit input: *wrong values"


def know(*entries: dict[str, object]) -> tuple[str, str]:
    bugs = [{"label": "tracker#7", **entry} for entry in entries]
    Path("known.json").write_text(
        json.dumps({"format": "conformance-known-bugs", "version": 1, "bugs": bugs})
    )
    return "--known", "known.json"


def labels(summary) -> list[str | None]:
    return sorted((finding["known"] for finding in summary["findings"]), key=str)


@pytest.fixture
def backend(cli):
    """One name for a back end whose faults are those in the file `mode`."""
    return "--backend", cli.faulty("from-file")


@pytest.fixture
def negated(case):
    """The case, with a neg bit on its input."""
    program = json.loads(case.read_text())
    program["tensors"][0]["neg"] = True
    program["functions"][0]["returns"] = ["a", "c"]
    case.write_text(json.dumps(program))
    return case


@pytest.mark.parametrize("command", ["check", "reduce"])
def test_a_known_bug_is_listed_and_does_not_fail_the_run(cli, case, command):
    flags = ("--backend", cli.faulty("raise"), *know({"title": "*no rule for*"}))
    assert labels(cli.json(command, case, *flags)) == ["tracker#7"]


def test_an_entry_is_read_as_people_type_it(cli, case):
    known = know({"backend": " Variant", "title": "sin(float32): *wrong values "})
    cli("reduce", case, "--backend", "variant", "--option", "error=sin", *known)


def test_a_neg_bit_that_plays_no_part_is_not_taken_for_the_cause(cli):
    summary = cli.json("check", FALSE_PASSES / "idle_neg_bit.json", "--backend", "inductor")
    assert labels(summary) == ["unreported: linear_plus_alpha"]


@pytest.mark.parametrize(
    ("faults", "status"),
    [("blind-to-neg+none", 0), ("exp*2+none", 1), ("blind-to-neg+exp*2+none", 1)],
)
@pytest.mark.parametrize("command", ["check", "reduce"])
def test_a_program_is_excused_only_if_the_known_bug_is_all_that_is_wrong(
    cli, negated, backend, command, faults, status
):
    Path("mode").write_text(faults)
    cli(command, negated, *backend, *know({"title": NEG_BIT}), status=status)


def test_a_title_that_names_the_whole_program_still_means_it(cli, case, backend):
    Path("mode").write_text("exp*2+none")
    cli("check", case, *backend, *know({"title": "sin, cos, exp on float32: *"}))


def test_a_crash_is_not_filed_under_a_known_wrong_value(cli, negated, backend):
    Path("mode").write_text("blind-to-neg+none")
    (finding,) = cli.json("reduce", negated, *backend, status=1)["findings"]
    program = json.loads(Path(finding["dir"], "case.json").read_text())
    program["functions"][0]["body"][0]["op"] = "cos"
    negated.write_text(json.dumps(program))
    for fault, words in [("segfault-on-neg", "Segmentation fault"), ("raise-on-neg", "KeyError")]:
        Path("mode").write_text(fault)
        summary = cli.json("reduce", negated, *backend, *know({"id": finding["id"]}), status=1)
        assert [words in crash["title"] for crash in summary["findings"]] == [True]


def test_a_known_slight_error_does_not_hide_a_large_one(cli, case, backend):
    Path("mode").write_text("sin*1.001+none")
    (finding,) = cli.json("reduce", case, *backend, status=1)["findings"]
    reduced = Path(finding["dir"], "case.json")
    known = know({"id": finding["id"]}, {"title": finding["title"]})
    cli("check", reduced, *backend, *known)
    Path("mode").write_text("sin*0+none")
    cli("check", reduced, *backend, *known, status=1)
    assert labels(cli.json("reduce", reduced, *backend, *known, status=1)) == [None]


def test_a_merge_does_not_file_a_large_error_under_a_known_slight_one(cli, case, backend):
    for folder, factor in [("slight", 1.001), ("large", 0)]:
        Path("mode").write_text(f"sin*{factor}+none")
        cli("reduce", case, *backend, "--out", folder, status=1)
    known = know({"title": "*slightly wrong values"})
    for _ in range(2):
        merged = cli("merge", "slight", "large", "--out", "both", *known)
        assert "has 2 findings" in merged.stdout


@pytest.mark.parametrize("entry", [{"id": "d9fbd8"}, {"title": "sin(float32): wrong values"}])
def test_an_entry_that_states_no_degree_covers_a_slight_error(cli, case, entry):
    """The first release gave this finding that id and that title."""
    cli("reduce", case, "--backend", "variant", "--option", "error=sin", *know(entry))


def test_such_an_entry_keeps_to_the_slight_error_that_the_folder_has(cli, case, backend):
    known = know({"title": "sin(float32): wrong values"})
    Path("mode").write_text("sin*1.001+none")
    cli("reduce", case, *backend, *known)
    Path("mode").write_text("sin*0+none")
    (finding,) = cli.json("reduce", case, *backend, *known, status=1)["findings"]
    assert finding["title"] == "sin(float32): grossly wrong values"


@pytest.mark.parametrize(("limit", "status"), [(1e-2, 0), (1e-5, 1)])
def test_an_entry_can_bound_the_error(cli, case, backend, limit, status):
    Path("mode").write_text("exp*1.001+none")
    cli(
        "check",
        case,
        *backend,
        *know({"title": "*wrong values", "max_error": limit}),
        status=status,
    )
