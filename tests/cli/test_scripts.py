"""`check` and `reduce` on Python scripts."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


def write(source, name="script.py"):
    Path(name).write_text("import torch\n" + textwrap.dedent(source))
    return name


def capture(cli, source):
    """The program, which the embedded compiler must pass, and the notes."""
    done = cli("check", write(source), "--save", "case.json")
    assert done.stdout == "cpu: pass\n"
    return json.loads(Path("case.json").read_text()), done.stderr


def operators(program):
    return [[statement["op"] for statement in f["body"]] for f in program["functions"]]


def test_a_module_keeps_its_operators_literals_state_and_options(cli):
    program, _ = capture(
        cli,
        """
        torch._inductor.config.cpp.simdlen = 1
        shift = torch.ones(4)

        class Layer(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.linear = torch.nn.Linear(4, 4)
                self.register_buffer("calls", torch.zeros(()))

            def forward(self, pair, *, scale):
                self.calls += 1
                y = torch.nn.functional.gelu(self.linear(pair["x"]) + shift, approximate="tanh")
                y = (2 / y.view(2, 6)[:, 1:4].double()) * scale
                return {"z": torch.hann_window(3) * y * (0.5 - 2j)}

        layer = torch.compile(Layer(), dynamic=True, options={"fallback_random": True})
        layer({"x": torch.randn(3, 4)}, scale=1.5)["z"].abs().sum().backward()
        """,
    )
    assert operators(program) == [
        [
            *("add_", "linear", "add", "gelu", "view", "slice", "to", "div", "mul"),
            *("aten.hann_window", "mul", "mul"),
        ]
    ]
    body = program["functions"][0]["body"]
    assert (body[7]["args"][0], body[7]["spelling"], body[8]["args"][1]) == (2, "operator", "scale")
    assert body[-1]["args"][1] == {"complex": [0.5, -2.0]}
    assert {state["name"]: state["kind"] for state in program["state"]} == {
        "calls": "buffer",
        "linear_weight": "parameter",
        "linear_bias": "parameter",
        "shift": "global",
    }
    switches = {"cpp.simdlen": "1", "torch._inductor.config.fallback_random": "true"}
    assert program["options"] == {"dynamic": True, "switches": switches}
    assert "backward" in program["steps"][-1]


def test_what_happens_between_calls_becomes_steps(cli):
    program, notes = capture(
        cli,
        """
        bias = torch.ones(1, device="cuda")

        @torch.compile
        def fn(a, b):
            return (a * b).reshape(a.shape[0], 1) + bias

        x = torch.randn(6, dtype=torch.complex64).cuda()
        fn(x[::2], x[1::2].conj())
        bias = torch.zeros(1)
        x.mul_(2)
        with torch.no_grad():
            fn(x, x)
        try:
            fn(x, x[:4])
        except RuntimeError:
            pass
        """,
    )
    kinds = [next(iter(step)) for step in program["steps"]]
    assert kinds == [
        "call",
        "mutate",
        "set_grad_mode",
        "set_state",
        "call",
        "set_grad_mode",
        "call",
    ]
    first, second, third = (step for step in program["steps"] if "call" in step)
    assert (first["call"], operators(program)[0][1:3]) == (second["call"], ["py.size", "reshape"])
    assert third["raises"]
    a, b = program["tensors"][:2]
    assert (a["storage"], b["strides"], b["offset"], b["conj"]) == (b["storage"], [2], 1, True)
    assert "script.py:3: there is no GPU here" in notes


def test_a_training_loop_keeps_whole_layers_and_their_hidden_writes(cli):
    program, _ = capture(
        cli,
        """
        layers = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
        optimizer = torch.optim.SGD(layers.parameters(), 0.1)

        @torch.compile
        def loss(x, labels):
            y = torch.einsum("ij,kj->ik", layers(x.relu_()), x)
            with torch.autocast("cpu", torch.bfloat16):
                return torch.nn.functional.cross_entropy(y @ y, labels)

        for training in (True, True, False):
            layers.train(training)
            loss(torch.randn(4, 3, requires_grad=True) * 2, torch.arange(4)).backward()
            optimizer.step()
        """,
    )
    first = operators(program)[0]
    assert first[:6] == ["clone", "relu_", "linear", "add_", "batch_norm", "einsum"]
    assert first[6:] == ["py.autocast"]


def test_a_script_saved_on_windows_gives_the_same_program(cli):
    source = "import torch\n# café\ntorch.compile(torch.sin)(torch.randn(3))\n"
    Path("plain.py").write_text(source)
    Path("my scrípt.PY").write_bytes(b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode())
    cli("check", "plain.py", "--save", "plain.json")
    cli("check", "my scrípt.PY", "--save", "windows.json")
    assert Path("windows.json").read_text() == Path("plain.json").read_text()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def broken(:\n", "script.py:2: invalid syntax"),
        ("print(torch.ones(1))\n", "script.py never calls torch.compile"),
        ("import nonesuch\n", "script.py:2: ModuleNotFoundError"),
        ("x = 1\nwhile x: pass\n", "script.py:3: still running after 1 s"),
        ("x = torch.eye(2).to_sparse()\ntorch.compile(abs)(x)\n", "script.py:3: a program holds"),
    ],
)
def test_a_script_that_gives_no_program_is_status_2_with_its_line(cli, source, words):
    assert words in cli("check", write(source), "--timeout", "1s", status=2).stderr


def test_a_script_is_compared_past_its_last_captured_call_and_an_assertion_about_dynamo(cli):
    script = write(
        """
        import torch._dynamo
        fn = torch.compile(lambda x: x + (len(x) == 40 and torch.compiler.is_compiling()))
        for size in range(2, 41):
            fn(torch.ones(size))
            assert torch._dynamo.utils.counters["stats"]["unique_graphs"]
        """
    )
    done = cli("check", script, "--backend", "dynamo:eager", status=1)
    assert "mismatch: step 38, a call at line 6: the output is wrong" in done.stdout


def test_a_script_gets_its_arguments_and_modules_and_a_mismatch_its_place(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("false_passes")))
    Path("project").mkdir()
    layers = """
        class Net(torch.nn.Sequential):
            def forward(self, x):
                return self[0](x).exp()
        """
    write(layers, "project/layers.py")
    source = """
        import os, sys, layers
        if sys.argv != ["project/train.py", "--batch", "[1,2]", "", "--help"]:
            sys.exit(str(sys.argv))
        os.stat("project")
        torch.compile(layers.Net(torch.nn.Tanh()))(torch.randn(1100, 1000))
        """
    flags = ("--backend", "dynamo:faulty:tanh_one_percent", "--", "--batch", "[1,2]", "", "--help")
    done = cli("check", write(source, "project/train.py"), *flags, status=1)
    assert "mismatch: step 0, a call at line 7: the output is wrong" in done.stdout
    place = Path("project/layers.py").resolve()
    assert f"values first part in tanh of module 0, at {place}:5\n" in done.stdout


def test_a_script_that_its_record_or_the_tape_cannot_hold_is_still_judged(cli):
    script = write(
        """
        @torch.compiler.disable
        def shy(x):
            if torch.utils._python_dispatch._get_current_dispatch_mode():
                raise RuntimeError("watched")
            return x
        fn = torch.compile(lambda x: shy(x).sin())
        for _ in range(5):
            fn(torch.randn(600_000))
        """
    )
    done = cli("check", script, "--backend", "dynamo:eager", "--cache-limit", "2M")
    assert done.stdout == "dynamo:eager: pass\n"
    assert "judged 100% of the output" in done.stderr


def test_a_script_that_eager_does_not_finish_is_no_pass(cli):
    script = write("torch.compile(torch.sin)(torch.ones(2))\nopen('absent')\n")
    lines = cli("check", script, "--backend", "cpu,dynamo:eager", status=3).stdout.splitlines()
    words = "inconclusive: eager does not finish the script: script.py:3: FileNotFoundError"
    assert [words in line for line in lines] == [True, True]


def test_eager_is_not_blamed_for_what_stops_only_under_the_recorder(cli):
    source = "torch.compile(lambda x: x.view(1 + torch._C._len_torch_function_stack()))(x)\n"
    done = cli("check", write("x = torch.zeros(1)\n" + source), status=2)
    assert "script.py:3: RuntimeError" in done.stderr and "only under the recorder" in done.stderr


def test_a_program_passes_only_if_it_is_the_whole_script(cli):
    loop = "fn = torch.compile(torch.sin)\nfor n in range(40): fn(torch.ones({}))\n"
    judged = cli.json("check", write(loop.format(2)))["judged"]
    assert {"backend": "cpu", "step": 39, "role": "output", "name": "0", "share": 1} in judged
    assert "it has the first 32 calls" in cli("check", write(loop.format("n")), status=3).stdout


def test_random_operators_are_captured_and_settings_that_name_programs_are_not(cli):
    program, notes = capture(
        cli,
        """
        import torch._inductor.config
        torch._inductor.config.cuda.cuda_cxx = "/opt/nvcc"
        torch.compile(lambda x: torch.dropout(x, 0.5, True) + torch.rand(8))(torch.ones(8))
        """,
    )
    assert operators(program) == [["dropout", "rand", "add"]]
    assert "nvcc" not in json.dumps(program)
    assert "cuda_cxx may name a program" in notes


def test_the_users_own_test_drives_a_reduction(cli, case):
    Path("is it.sh").write_text('#!/bin/sh\ngrep -q cos "$1" && grep -q "cos(" repro.py\n')
    Path("is it.sh").chmod(0o755)
    (finding,) = cli.json("reduce", case, "--test", "./is it.sh", status=1)["findings"]
    assert operators(json.loads(Path(finding["dir"], "case.json").read_text())) == [["cos"]]
    assert "must exit with 0" in cli("reduce", case, "--test", "grep tan *.json", status=2).stderr


def test_the_example_worker_is_right_until_its_bug_is_on(cli, case):
    worker = f"exec:'{sys.executable}' '{Path(__file__).parents[2] / 'examples/worker.py'}'"
    assert cli.json("check", case, "--backend", worker)["verdicts"] == {"pass": 1}
    summary = cli.json("reduce", case, "--backend", worker, "--option", "fast_sin=true", status=1)
    (finding,) = summary["findings"]
    assert finding["title"] == "sin(float32): wrong values"
    assert subprocess.run([sys.executable, Path(finding["dir"], "repro.py")]).returncode == 1
