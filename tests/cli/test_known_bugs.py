"""Scripts that restate public torch.compile bugs. `./dev bench scripts` has Inductor run all."""

import csv
import json
from pathlib import Path

SCRIPTS = Path(__file__).with_name("known_bugs")

# Words of the judge's own account, for each kind of mismatch in the table.
SYMPTOMS = {
    "value": "is wrong in",
    "gradient": "the gradient of",
    "dtype": "dtype",
    "alias": "views",
    "lost error": "eager raises",
}


def test_each_script_passes_on_cpu_and_each_kind_of_verdict_comes_from_inductor(cli):
    with (SCRIPTS / "verdicts.csv").open() as file:
        table = {row["script"]: row["2.14.1"] for row in csv.DictReader(file)}
    assert set(table) == {path.stem for path in SCRIPTS.glob("*.py")}
    # The stock toolchain repeats each failure, which takes too long for all of them.
    samples = {verdict: name for name, verdict in table.items()}.values()
    checks = {SCRIPTS / f"{name}.py": f"cases/{name}.json" for name in samples}
    # Each command imports PyTorch, so the others are joined into one script.
    others = [(SCRIPTS / f"{name}.py").read_text() for name in table if name not in samples]
    Path("others.py").write_text("\n".join(others))
    for script, saved in (checks | {Path("others.py"): "others.json"}).items():
        assert cli.json("check", script, "--save", saved)["verdicts"] == {"pass": 1}, script
    assert len(json.loads(Path("others.json").read_text())["functions"]) == len(others)

    Path("expected.txt").write_text("".join(f"{n}\n" for n in table if table[n] != "pass"))
    flags = ("--backend", "inductor", "--expect", "expected.txt", "--jobs", 1)
    for result in cli.json("run", "--suite", "cases", *flags)["results"]:
        verdict, _, kind = table[result["name"]].rstrip(")").partition(" (")
        assert result["verdict"] == verdict, result
        assert SYMPTOMS.get(kind, "") in result["detail"], result


def test_an_error_that_a_long_backtrace_follows_is_confirmed(cli):
    case = Path(__file__).with_name("scatter_add_out_dynamic.json")
    (finding,) = cli.json("reduce", case, "--backend", "dynamo:eager", status=1)["findings"]
    assert "Cannot call numel() on tensor with symbolic sizes/strides" in finding["title"]
