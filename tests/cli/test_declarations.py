"""A back end is tested on what it declares or accepts, and on all of that."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FORWARD_AND_REAL = {"promises": {"gradients": False}, "dtypes": ["@float", "@int", "bool"]}
RUN = ("--seed", 1, "--jobs", 1)


def vendor(**settings):
    worker = Path(__file__).with_name("vendor_worker.py")
    return "exec:" + shlex.join([sys.executable, "-S", str(worker), json.dumps(settings)])


def without(*promises):
    return {"promises": dict.fromkeys(promises, False)}


def statement(result, op, *arguments):
    return {"results": [result] if result else [], "op": op, "args": arguments}


def call(*arguments, name="out", **more):
    return {"call": "fn", "args": arguments, "name": name, **more}


def write_case(name, body, steps=None, returns=("y",), parameters=("x",), **more):
    """`x`, `leaf`, `g` and `short` have storages of their own, and `twin` has that of `x`."""
    owners = ("x", "leaf", "g", "short")
    tensors = {each: {"storage": f"{each}_data", "sizes": [4]} for each in owners}
    tensors["twin"] = dict(tensors["x"])
    tensors["short"]["sizes"] = [3]
    tensors["leaf"]["requires_grad"] = True
    program = {
        "format": "conformance-case",
        "version": 1,
        "storages": [
            {"name": f"{each}_data", "dtype": "float32", "values": [0.5, 1.5, 2.5, 3.5]}
            for each in owners
        ],
        "tensors": [{"name": key, "dtype": "float32", **value} for key, value in tensors.items()],
        "functions": [{"name": "fn", "parameters": parameters, "body": body, "returns": returns}],
        "steps": steps or [call("x")],
        **more,
    }
    Path("cases").mkdir(exist_ok=True)
    Path(f"cases/{name}.json").write_text(json.dumps(program))


def run_cases(cli, backend, status):
    results = cli.json("run", "--suite", "cases", "--backend", backend, "--jobs", 1, status=status)
    return {Path(each["name"]).stem: each for each in results["results"]}


def logged(file):
    return Path(file).read_text().splitlines()


SIN, COS = statement("y", "sin", "x"), statement("y", "cos", "x")
BACKWARD = [call("leaf"), {"backward": "out", "cotangents": ["g"]}]


def test_a_case_that_needs_what_is_not_promised_never_reaches_the_back_end(cli):
    write_case("gradients", [SIN], BACKWARD)
    write_case("input_writes", [statement("v", "t", "x"), statement("", "mul_", "v", 1), SIN])
    write_case("errors", [statement("y", "sum", "x", 3)], [call("x", raises=True)])
    write_case("dynamic_sizes", [SIN], [call("x"), call("short", name="again")])
    write_case("strides", [statement("y", "as_strided", "x", [2], [2])])
    state = [{"name": "table", "kind": "global", "initial": "g"}]
    write_case("state", [statement("y", "add", "x", "table")], state=state)
    promises = [path.stem for path in Path("cases").iterdir()]
    results = run_cases(cli, vendor(declares=without(*promises), faults=["death"]), status=3)
    assert {name: (each["verdict"], each["detail"]) for name, each in results.items()} == {
        name: ("unsupported", f"the back end does not promise {name}") for name in promises
    }


def test_a_fault_beside_what_is_not_promised_is_caught(cli):
    write_case("forward", [COS], [call("leaf")])
    write_case("own_write", [COS, statement("", "add_", "y", 1)])
    write_case("same_sizes", [COS], [call("x"), call("g", name="again")])
    write_case("view", [statement("v", "t", "x"), statement("y", "cos", "v")])
    nothing = without(
        "gradients", "input_writes", "aliases", "strides", "errors", "dynamic_sizes", "state"
    )
    results = run_cases(cli, vendor(declares=nothing, faults=["values"]), status=1)
    assert [each["verdict"] for each in results.values()] == ["mismatch"] * 4


def test_writes_to_inputs_that_overlap_need_aliases(cli):
    body = [statement("", "add_", "w", 1), COS]
    write_case("overlap", body, [call("x", "twin")], parameters=["x", "w"])
    write_case("twice", body, [call("x", "x")], parameters=["x", "w"])
    write_case("apart", body, [call("x", "g")], parameters=["x", "w"])
    results = run_cases(cli, vendor(declares=without("aliases"), faults=["values"]), status=1)
    assert results["overlap"]["detail"] == "the back end does not promise aliases"
    assert results["twice"]["detail"] == "the back end does not promise aliases"
    assert results["apart"]["verdict"] == "mismatch"


@pytest.mark.parametrize(
    ("fault", "promise"),
    [
        ("strides", "strides"),
        ("aliases", "aliases"),
        ("gradients", "gradients"),
        ("no inputs", "input_writes"),
    ],
)
def test_a_check_is_skipped_only_if_it_is_not_promised(cli, fault, promise):
    body = [statement("y", "t", "x"), statement("v", "t", "x")]
    write_case("views", body, [call("leaf")], returns=["y", "v"])
    others = {"strides", "aliases", "gradients", "input_writes"} - {promise}
    check = ("check", "cases/views.json", "--backend")
    cli(*check, vendor(declares=without(promise), faults=[fault]))
    cli(*check, vendor(declares=without(*sorted(others)), faults=[fault]), status=1)


def test_a_back_end_that_promises_no_writes_must_not_write(cli, case):
    backend = vendor(declares=without("input_writes"), faults=["inputs"])
    assert "input x is wrong" in cli("check", case, "--backend", backend, status=1).stdout


def test_finite_differences_run_where_formulas_are_shared(cli):
    """In libtorch 2.14.1 the backward of index_add does not conjugate alpha."""
    body = [
        statement("z", "complex", "x", "x"),
        statement("index", "arange", 4),
        statement("w", "index_add", "z", 0, "index", "z")
        | {"kwargs": {"alpha": {"complex": [0, 2]}}},
        statement("y", "real", "w"),
    ]
    write_case("alpha", body, BACKWARD)
    check = ("check", "cases/alpha.json", "--backend")
    cli(*check, vendor(declares={"shares_gradient_formulas": True}), status=1)
    cli(*check, vendor(declares={"shares_gradient_formulas": False}, faults=["own eager"]))
    cli(*check, vendor(faults=["own eager"]), status=1)


def test_operators_and_dtypes_are_known_by_any_of_their_names(cli):
    for name, op in [("sin", "sin"), ("aten", "aten.cos.default"), ("exp", "exp"), ("tan", "tan")]:
        write_case(name, [statement("y", op, "x")])
    write_case("wide", [statement("y", "to", "x", {"dtype": "float64"})])
    operators = ["torch.ops.aten.sin.default", "Cos", "aten::exp_", "Tensor.to"]
    declares = {"operators": operators, "dtypes": ["torch.float"]}
    results = run_cases(cli, vendor(declares=declares), status=1)
    others = {name: each["detail"] for name, each in results.items() if each["verdict"] != "pass"}
    assert others == {
        "tan": "the back end does not declare the operator tan",
        "wide": "the back end does not declare the dtype float64",
    }
    results = run_cases(cli, vendor(declares={"operators": ["!aten.tan", "!nonesuch"]}), status=1)
    assert [name for name, each in results.items() if each["verdict"] != "pass"] == ["tan"]


def test_each_back_end_gets_cases_of_its_own_and_a_silent_one_the_usual(cli):
    operators = ["add", "@view", "fft_rfft", "my_fused_kernel"]
    narrow = vendor(declares=FORWARD_AND_REAL | {"operators": operators}, log="narrow")
    backends = ("--backend", narrow, "--backend", vendor(log="beside"))
    done = cli("fuzz", *RUN, "--cases", 40, *backends, "--min-judged", 0.9)
    assert 'does not have: "my_fused_kernel"' in done.stderr
    assert len(logged("narrow")) == 40
    for case in map(json.loads, logged("narrow")):
        assert not any("complex" in tensor["dtype"] for tensor in case["tensors"])
        assert not any("backward" in step for step in case["steps"])
    cli("fuzz", *RUN, "--cases", 40, "--backend", vendor(log="alone"), "--out", "alone-out")
    assert logged("beside") == logged("alone")

    for shard, count in [("0/2", 5), ("0/2", 15), ("1/2", 20)]:
        flags = ("--cases", count, "--shard", shard, "--out", shard[0])
        cli("fuzz", *RUN, "--backend", narrow, *flags)
    assert sorted(logged("narrow")[40:]) == sorted(logged("narrow")[:40])


@pytest.mark.parametrize("flags", [("--ops", "cos"), ("--dtypes", "complex64")])
def test_flags_that_leave_nothing_of_a_declaration_are_an_error(cli, flags):
    backend = vendor(declares=FORWARD_AND_REAL | {"operators": ["sin"]})
    assert "leave nothing that" in cli("fuzz", "--backend", backend, *flags, status=2).stderr


def test_reduction_stays_within_the_declaration(cli):
    declares = {"operators": ["cos", "mul", "sum"], "dtypes": ["float64"]} | without("input_writes")
    backend = vendor(declares=declares, faults=["values"], log="log")
    summary = cli.json("fuzz", *RUN, "--cases", 4, "--backend", backend, status=1)
    assert "float64): wrong values" in summary["findings"][0]["title"]
    assert not any("float32" in case for case in logged("log"))


def test_refusals_teach_what_to_leave_out(cli):
    operators = ["add", "mul", "sin", "cos", "relu", "sum", "mm", "gt"]
    declines = ['"complex', '"backward"', '"alpha"']
    backend = vendor(operators=operators, declines=declines)
    flags = ("--ops", ",".join([*operators, "exp", "cat", "flip"]), "--cases", 160)
    summary = cli.json("fuzz", *RUN, *flags, "--backend", backend, "--min-judged", 0.85)
    learnt = summary["backends"][backend]["learnt"]
    assert learnt["operators"] == sorted(operators)
    assert learnt["left_out"]["dtypes"] == ["complex128", "complex32", "complex64"]
    assert "gradients" in learnt["left_out"]["features"]
    assert not {"literals", "state", "input_writes"} & {*learnt["left_out"]["features"]}


def test_what_was_declined_is_not_shut_out_for_good(cli):
    backend = vendor(operators=["sin"], grows_after=105)
    flags = ("fuzz", *RUN, "--ops", "sin,cos", "--backend", backend)
    assert "operators kept: sin\n" in cli(*flags, "--cases", 38, "--out", "short").stdout
    assert "operators kept: cos, sin\n" in cli(*flags, "--cases", 210).stdout


def test_the_example_worker_has_most_of_its_cases_judged(cli):
    worker = f"exec:'{sys.executable}' '{EXAMPLES / 'worker.py'}'"
    cli("fuzz", *RUN, "--cases", 100, "--backend", worker, "--min-judged", 0.9)


def test_a_kind_of_value_goes_only_to_the_operators_that_take_it(cli):
    backend = vendor(declares={"operators": ["aten.sin(complex)"]}, log="programs")
    flags = ("--ops", "sin,cos", "--backend", backend, "--cases", 10)

    def generated(dtype):
        Path("programs").write_text("")
        cli("fuzz", *RUN, *flags, "--dtypes", dtype, "--out", dtype)
        return {op for op in ("sin", "cos") if f'"op": "{op}"' in Path("programs").read_text()}

    assert generated("complex64") == {"sin"}
    assert generated("float32") == {"sin", "cos"}


def test_a_failure_that_the_control_has_too_is_the_controls_finding(cli):
    control = vendor(faults=["values"])
    backend = vendor(declares={"control": control, "operators": ["cos"]}, faults=["values"])
    flags = ("--backend", backend, "--backend", control, "--cases", 2, "--min-judged", 0)
    summary = cli.json("fuzz", *RUN, *flags, "--profile", "real", status=1)
    # The control's own cases do not show the fault, so the finding is from the other's.
    assert "mismatch" not in summary["backends"][control]["verdicts"]
    assert {finding["backend"] for finding in summary["findings"]} == {control}


def test_a_report_says_whether_each_peer_fails_too(cli, case):
    peers = {"absent": "nothing", "sound": "the sound one", "twin": "its twin"}
    backend = vendor(declares={"reports": {"peers": peers}}, faults=["values"])
    cli("reduce", case, "--backend", backend, "--out", "out", status=1)
    report = next(Path("out").rglob("report.md")).read_text()
    assert "- With the sound one, it passes.\n- With its twin, it fails too." in report
    assert "With nothing" not in report


def test_so_does_the_report_of_a_known_bug_that_is_left_unreduced(cli):
    bug = {"label": "tracker#7", "symptom": "wrong values"}
    known = {"format": "conformance-known-bugs", "version": 2, "bugs": [bug]}
    Path("known.json").write_text(json.dumps(known))
    backend = vendor(declares={"reports": {"peers": {"twin": "its twin"}}}, faults=["values"])
    flags = ("--ops", "cos", "--dtypes", "float32", "--backend", backend, "--known", "known.json")
    (finding,) = cli.json("fuzz", *RUN, *flags, "--cases", 1)["findings"]
    assert not finding["reduced"]
    assert "- With its twin, it fails too." in Path(finding["dir"], "report.md").read_text()


def test_a_known_bug_of_a_torch_compile_back_end_is_known_under_any_other_name(cli, case):
    def label(known_on):
        bug = {"label": "tracker#7", "layer": known_on, "symptom": "wrong values"}
        known = {"format": "conformance-known-bugs", "version": 2, "bugs": [bug]}
        Path("known.json").write_text(json.dumps(known))
        flags = ("--backend", backend, "--known", "known.json", "--json")
        done = subprocess.run(["conformance", "check", case, *flags], capture_output=True)
        return json.loads(done.stdout)["findings"][0]["known"]

    declares = {"layers": ["front", "gpu"], "reports": {"torch_compile": {"front": "inductor"}}}
    backend = vendor(declares=declares, faults=["values"])
    assert label("inductor") == "tracker#7"
    assert label("aot_eager") is None


def test_declared_switches_are_drawn_for_the_profiles_share_of_cases(cli):
    declares = {"switches": {"unroll": ["1", "8"], "fuse": ["false"]}}

    def drawn(profile):
        backend = vendor(declares=declares, log=f"{Path(profile).resolve()}.log")
        cli("fuzz", "--backend", backend, "--profile", profile, "--cases", 30, *RUN)
        programs = map(json.loads, Path(f"{profile}.log").read_text().splitlines())
        switches = [each.get("options", {}).get("switches", {}) for each in programs]
        return {pair for each in switches for pair in each.items() if pair[0] in ("unroll", "fuse")}

    assert drawn("switches") == {("unroll", "1"), ("unroll", "8"), ("fuse", "false")}
    assert not drawn("base")
