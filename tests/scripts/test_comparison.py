"""A script's steps on torch.compile against eager's: faults are found, and rounding is none."""

import sys
import textwrap
import types

import pytest
from runs import judge_file

# With this a script plants its own fault: `fault(right, wrong)` is wrong once it is compiled.
PRELUDE = """\
import torch
from torch import nn
def fault(right, wrong):
    return wrong if torch.compiler.is_compiling() else right
"""


@pytest.fixture
def judge(tmp_path_factory):
    def judge(source, backend="dynamo:eager"):
        folder = tmp_path_factory.mktemp("script")
        (folder / "script.py").write_text(PRELUDE + textwrap.dedent(source))
        return judge_file(folder / "script.py", backend, folder / "record")

    return judge


FAULTS = {
    "the output is wrong": """
        f = torch.compile(lambda x: x.sum() * fault(1, 1.002))
        f(torch.rand(300_000))
        """,
    "of its size throughout": """
        f = torch.compile(lambda x: (x.float().exp() * fault(1, 1.01)).bfloat16())
        f(torch.randn(4000))
        """,
    "is wrong in 1 of 2 elements": """
        f = torch.compile(lambda x: x.erf() * fault(1, x > 1e-20))
        f(torch.tensor([1e-21, 2e-20]))
        """,
    "left in calls is wrong": """
        norm = nn.Identity()
        norm.register_buffer("calls", torch.zeros(()))
        norm.register_forward_hook(lambda self, *_: self.calls.add_(fault(1, 2)) * 0)
        torch.compile(norm)(torch.ones(2))
        """,
    "left in cache.keys[0] is missing": """
        class Cache:
            def __init__(self):
                self.keys = []
        cache = Cache()
        torch.compile(lambda x: (fault(cache.keys, []).append(x + 1), x * 2))(torch.ones(2))
        """,
    "left in state['done'] is False, and in eager True": """
        import tempfile
        state = {"done": False, "folder": tempfile.mktemp()}
        def f(x):
            state["done"] = fault(True, False)
            return x + 1
        torch.compile(f)(torch.ones(2))
        """,
    "step 5, a backward at line 10: the gradient of x": """
        def f(x, step):
            return x.detach() + (x - x.detach()) * fault(1, 1.01 if step == 2 else 1)
        x, compiled = torch.randn(3, requires_grad=True), torch.compile(f)
        for step in range(3):
            torch.autograd.grad(compiled(x * 2, step).sum(), x)
        """,
    "the output[1] is 3, and in eager 2": """
        torch.compile(lambda x: (x + 1, fault(2, 3)))(torch.ones(2))
        """,
    "has dtype torch.float64": """
        torch.compile(lambda x: (x + 1).to(fault(x.dtype, torch.float64)))(torch.ones(2))
        """,
    "has requires_grad False": """
        torch.compile(lambda x: fault(x, x.detach()) + 1)(torch.ones(2, requires_grad=True))
        """,
    "shares memory with x": """
        torch.compile(lambda x: fault(x * 1, x[:]))(torch.ones(2))
        """,
    "eager raises IndexError": """
        try:
            torch.compile(lambda x, i: x[fault(i, i % 2)])(torch.ones(2), torch.tensor([5]))
        except IndexError:
            pass
        """,
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_that_the_script_does_not_notice_is_a_mismatch(judge, words):
    judgement = judge(FAULTS[words])
    assert judgement["verdict"] == "mismatch", judgement
    assert words in judgement["detail"]


def test_an_output_that_a_later_call_overwrites_is_a_mismatch(judge, tmp_path, monkeypatch):
    (tmp_path / "reusing.py").write_text(
        "import torch\nbuffer = torch.empty(2)\n"
        "def backend(graph, _inputs):\n    return lambda *args: [buffer.copy_(graph(*args)[0])]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    source = "f = torch.compile(lambda x: x + 1)\nf(torch.ones(2))\nf(torch.zeros(2))"
    assert "left in the previous output" in judge(source, "dynamo:reusing:backend")["detail"]


def test_a_float_may_be_a_time_but_its_write_must_not_be_lost(judge):
    source = """
        import os
        state, clock = {{"time": 0.0}}, torch.compiler.disable(lambda: os.getpid())
        def f(x):
            now = float(clock())
            {target}["time"] = now
            return x + 1
        torch.compile(f)(torch.ones(2))
        """
    assert judge(source.format(target="state"))["verdict"] == "pass"
    assert judge(source.format(target="fault(state, {})"))["verdict"] == "mismatch"


def test_a_text_may_hold_a_time_but_its_write_must_not_be_lost(judge):
    source = """
        import os
        log, clock = [], torch.compiler.disable(lambda: f"at {{os.getpid()}}")
        torch.compile(lambda x: ({target}.append(clock()), x + 1))(torch.ones(2))
        """
    assert judge(source.format(target="log"))["verdict"] == "pass"
    assert judge(source.format(target="fault(log, [])"))["verdict"] == "mismatch"


def test_an_error_that_the_script_swallows_is_a_crash(judge):
    source = """
        try:
            torch.compile(lambda x: torch.atan2(x, x))(torch.ones(2))
        except Exception as error:
            print(error)
        torch.compile(torch.sin)(torch.ones(2))
        """
    judgement = judge(source, "dynamo:faulty:internal_error")
    assert (judgement["verdict"], judgement["failure"]["type"]) == ("crash", "AssertionError")


# Other rounding throughout: float32 between 16-bit operators, and sums that run backwards.
TRAINING = """
    torch.manual_seed(1)
    layers = nn.Sequential(nn.Linear(64, 64), nn.BatchNorm1d(64), nn.Dropout(0.2))
    head = nn.Linear(64, 2)
    def forward(x):
        y = layers(x).to({dtype})
        y = (fault(y, y.float()).tanh() * 3 + 1).relu().to({dtype}).float()
        return (y - fault(y.sum(0), y.flip(0).cumsum(0)[-1]) / len(y)) * fault(1, {factor})
    compiled = torch.compile(forward)
    optimizer = torch.optim.Adam([*layers.parameters(), *head.parameters()], 0.1)
    for _ in range(12):
        head(compiled(torch.randn(200, 64))).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    """


@pytest.mark.parametrize(("dtype", "factor"), [("torch.float32", 1.001), ("torch.bfloat16", 1.02)])
def test_rounding_passes_however_long_it_trains_and_a_fault_beside_it_does_not(
    judge, dtype, factor
):
    judgement = judge(TRAINING.format(dtype=dtype, factor=1))
    assert judgement["verdict"] == "pass", judgement["detail"]
    roles = {result["role"] for result in judgement["judged"] if result["step"] >= 22}
    assert roles == {"output", "input", "gradient"}
    assert judge(TRAINING.format(dtype=dtype, factor=factor))["verdict"] == "mismatch"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "torch.compile(lambda x: x + torch.rand(fault(2, 3))[-2:])(torch.ones(2))",
            "the compiler draws other random numbers than eager",
        ),
        (
            "import os\ntorch.compile(lambda x, n: x + n)(torch.ones(2), os.getpid())",
            "the script does not do the same each time",
        ),
    ],
)
def test_what_cannot_be_compared_is_no_pass_and_no_alarm(judge, source, reason):
    judgement = judge(source)
    assert (judgement["verdict"], judgement["reason"]) == ("inconclusive", reason)


def test_the_excuses_for_randomness_leave_faults_visible(judge):
    unseeded = """
        import os
        x = torch.tensor(list(os.urandom(8))).float() + 1
        torch.compile(lambda x: x * fault(2, {factor}))(x)
        """
    assert judge(unseeded.format(factor=2))["verdict"] == "pass"
    assert judge(unseeded.format(factor=2.01))["verdict"] == "mismatch"
    lost_dropout = "torch.compile(lambda x: torch.dropout(x + 1, 0.5, fault(True, False)))(x)"
    assert judge(f"x = torch.ones(32)\n{lost_dropout}")["verdict"] == "mismatch"


def test_arithmetic_that_cannot_be_replayed_has_a_looser_bound_that_still_holds(judge):
    source = "torch.compile(lambda x: x.sin().sum().item() * fault(1, {factor}))(torch.rand(9))"
    source = "torch._dynamo.config.capture_scalar_outputs = True\n" + source
    assert judge(source.format(factor=1 + 1e-6))["verdict"] == "pass"
    assert judge(source.format(factor=1.001))["verdict"] == "mismatch"


def test_the_looser_bound_fits_a_result_of_16_bits_that_the_tape_does_not_show(judge):
    source = """
        def f(x):
            start = (torch.tensor(0), fault(x, x * {factor}))
            return torch.while_loop(lambda i, x: i < 1, lambda i, x: (i + 1, x.exp()), start)[1]
        torch.compile(f)(torch.rand(64).bfloat16())
        """
    assert judge(source.format(factor=1.02))["verdict"] == "pass"
    assert judge(source.format(factor=1.2))["verdict"] == "mismatch"


# Heavy, with a large result and weights that wait on disk. The compiled sums run backwards.
LARGE = """
    layer, spoilt = nn.Linear(256, 36_000, bias=False), torch.arange(36_000) == 31_415
    def f(x):
        y = fault(layer(x), x.flip(1) @ layer.weight.flip(1).T)
        return y * fault(1, {factor})
    with torch.no_grad():
        torch.compile(f)(torch.randn(4, 256))
    """


def test_a_large_result_is_judged_whole_and_one_wrong_column_of_it_is_found(judge):
    judgement = judge(LARGE.format(factor=1))
    assert (judgement["verdict"], judgement["judged"][0]["share"]) == ("pass", 1)
    detail = judge(LARGE.format(factor="1 + 0.01 * spoilt"))["detail"]
    assert "wrong in at least 4 of 144000 elements" in detail
    assert int(detail.split("element ")[1].split()[0]) % 36_000 == 31_415


def test_a_vague_bound_is_no_pass_however_large_the_integers_beside_it(judge):
    # The logistic map doubles an error at each turn.
    source = """
        def f(x, tokens):
            x = x * fault(1, 1 + 2e-7)
            for _ in range(40):
                x = 3.99 * x * (1 - x)
            return x
        torch.compile(f)(torch.rand(8), torch.tensor([50_000]))
        """
    assert judge(source)["reason"] == "a result has no useful bound"


@pytest.mark.parametrize(
    ("promise", "source"),
    [
        ("gradients", "torch.compile(lambda x: x * 2)(torch.ones(()).requires_grad_()).backward()"),
        ("input_writes", "torch.compile(lambda x: x.add_(1) * 2)(torch.ones(2))"),
        ("state", "torch.compile(nn.Linear(2, 2))(torch.ones(2))"),
    ],
)
def test_a_script_is_judged_only_on_promises(judge, monkeypatch, promise, source):
    def backend(graph, inputs):
        return graph.forward

    backend.conformance = {"promises": {promise: False}}
    monkeypatch.setitem(sys.modules, "modest", types.SimpleNamespace(backend=backend))
    judgement = judge(source, "dynamo:modest:backend")
    assert judgement["detail"] == f"the back end does not promise {promise}"
    wrong = "torch.compile(lambda x: x * fault(1, 2))(torch.ones(2))"
    assert judge(wrong, "dynamo:modest:backend")["verdict"] == "mismatch"
