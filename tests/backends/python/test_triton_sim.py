"""The back end `triton-sim`. `./dev test` installs Triton for it.

Faults are planted in the text of kernels, so that no test depends on a bug of one release. The
simulator cannot be taken out of a process again, so these tests share theirs with no other file's.
"""

# ruff: noqa: E402

import contextlib
import math
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

# PyTorch looks for Triton as it is imported.
CACHES = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
TARGET = Path(os.environ.get("CONFORMANCE_CACHE", CACHES / "conformance"), "triton-sim")
sys.path += map(str, TARGET.glob("lib/python*/site-packages"))

import conformance_worker
import pytest
import torch
from conformance_worker import triton_sim
from conformance_worker.protocol import UnavailableError
from conformance_worker.torch_compile import TorchCompile
from conformance_worker.triton_sim import limits
from torch._inductor.async_compile import AsyncCompile

SINE = "def fn(x):\n  return x.sin()\nfn(random(float32, 5))"
BAD_INDEX = (
    "def fn(x, i):\n  return x.gather(0, i)\nraises(fn(random(float32, 5), values(int64, [7])))"
)
QUOTIENT = "def fn(a):\n  return 7 // a\nfn(values(int64, [2]))\nraises(fn(values(int64, [0])))"


class Simulator:
    def __init__(self, bridge):
        self.bridge = bridge
        self.worker = TorchCompile("triton-sim", {})
        self.kernels = []

    @contextlib.contextmanager
    def editing(self, pattern, replacement):
        load = AsyncCompile.triton

        def edit(compiler, name, source, **keywords):
            self.kernels.append(source)
            return load(compiler, name, re.sub(pattern, replacement, source), **keywords)

        self.kernels.clear()
        with mock.patch.object(AsyncCompile, "triton", edit):
            yield

    def judge(self, notation, pattern="$^", replacement="", **request):
        self.request = self.bridge.ask(notation=notation)
        with self.editing(pattern, replacement):
            self.outcome = self.worker.run(self.request | request, lambda *_, **__: None)
        assert "spoils_worker" not in self.outcome
        self.judgement = self.bridge.ask(program=self.request["program"], outcome=self.outcome)
        return f"{self.judgement['verdict']}: {self.judgement.get('detail', '')}"


@pytest.fixture(scope="module")
def simulator(bridge, tmp_path_factory):
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(tmp_path_factory.mktemp("inductor"))
    return Simulator(bridge)


@pytest.mark.parametrize(
    ("body", "steps", "choice"),
    [
        ("x.softmax(-1)", "backward(fn(random(float32, 2, 3000).grad()))", "online_softmax"),
        ("x.cumsum(0)", "fn(random(int64, 9000))", "decoupled_lookback"),
        ("x.atan() * 3", "fn(random(bfloat16, 67)[1:])", "*bf16"),
        ("mm(x, x.t())", "fn(random(float32, 40, 1))", "triton_poi_fused_mm"),
        ("add(x, x.flip([0]))", "fn(random(complex64, 5))", "triton_poi_fused_add"),
        # The value that is added is a constant, and so has no strides.
        ("x.scatter_add(0, (x > 0).to(int64), ones_like(x))", "fn(random(float32, 9))", "atomic"),
        # CUDA's own kernel would give other strides.
        ("aten.linalg_svd(x)", "fn(random(float32, 4, 3))", ""),
    ],
)
def test_inductor_chooses_as_for_a_gpu_and_is_right(simulator, body, steps, choice):
    results = "u, s, v" if "svd" in body else "y"
    verdict = simulator.judge(f"def fn(x):\n  {results} = {body}\n  return {results}\n{steps}")
    assert verdict.startswith("pass")
    assert choice in "".join(simulator.kernels)
    assert all("type='cuda'" in kernel and "cc=90" in kernel for kernel in simulator.kernels)


@pytest.mark.parametrize(
    ("pattern", "replacement", "verdict"),
    [
        (r"\.sin\(", ".cos(", "mismatch: output 0 is wrong in 5"),
        (r"tmp1, xmask", "tmp1, xindex < 4", "mismatch: output 0 is wrong in 1"),
        (r"\(x0\), xmask", "(x0 + 1), xmask", "crash: IllegalAccessError: a kernel reads out of"),
        (r"\(x0\), xmask", "(x0 - 1), xmask", "crash: IllegalAccessError: a kernel reads out of"),
        (r"tmp1, xmask", "tmp1, None", "crash: IllegalAccessError: a kernel writes out of"),
        # The interpreter alone would run this, since it looks only at the branch that is taken.
        (r"(?m)^    tl.store", r"    if xnumel < 0: tmp0 @ 1\n\g<0>", "crash: CompilationError"),
    ],
)
def test_a_fault_in_a_kernel_is_found(simulator, pattern, replacement, verdict):
    assert simulator.judge(SINE, pattern, replacement).startswith(verdict)


def test_a_fault_of_a_kernel_has_a_lowering_for_its_culprit(simulator):
    fault = (SINE, r"tmp1, xmask", "tmp1, None")
    simulator.judge(*fault, parts=True)
    assert simulator.judgement["failure"].get("origin", "") == ""
    assert simulator.outcome["parts"][0]["name"] == "lowering aten.sin"
    assert simulator.judge(*fault, off=["lowering aten.sin"]).startswith("pass")


def test_the_counter_that_inductor_gives_a_loop_is_where_the_other_tensors_are(simulator):
    scan = (
        "def fn(x, y, z, xs):\n  def step(state, row):\n    return state * y, z.clone()\n"
        "  last, _ = scan(step, x, xs)\n  return last\n"
        'compile(capture_scalar_outputs="true")\n'
        "fn(random(float32, 1), random(float32), random(float32, 1), random(float32, 1))"
    )
    assert simulator.judge(scan).startswith("pass")
    assert simulator.judge(scan, r"(tmp\d) \* (tmp\d)", r"\1 - \2").startswith("mismatch")


def test_a_vector_load_needs_the_alignment_that_inductor_has_promised(simulator):
    calls = "".join(f"\nfn(random(float32, 4100)[{part}])" for part in (":4096", "1:4097"))
    shifted = "def fn(x):\n  return -x" + calls
    assert simulator.judge(shifted).startswith("pass")
    with mock.patch("torch._inductor.compile_fx.get_input_idxs_to_check", return_value=[]):
        assert "promised a multiple of 16" in simulator.judge(shifted)


def test_a_stray_read_does_not_pass_for_the_check_of_an_index(simulator):
    assert simulator.judge(BAD_INDEX).startswith("pass")
    assert "nothing is raised" in simulator.judge(BAD_INDEX, r"tl.device_assert.*", "")


def test_a_division_by_zero_is_excused_but_a_wrong_quotient_before_it_is_not(simulator):
    assert simulator.judge(QUOTIENT).startswith("unsupported: only the CPU raises")
    assert simulator.judge(QUOTIENT, r"\[1\], 7,", "[1], 9,").startswith("mismatch")


def test_a_read_of_a_tensor_with_no_memory_is_no_gap_in_the_interpreter(simulator):
    launch = triton_sim.launch._launch

    def with_null(kernel, binary, arguments, grid):
        launch(kernel, binary, [torch._efficientzerotensor(5), *arguments[1:]], grid)

    with mock.patch.object(triton_sim.launch, "_launch", with_null):
        assert "reads out of bounds" in simulator.judge(SINE)


TWO_CALLS = SINE + "\nfn(random(float64, 5))"
SINE_CALL = r"\w+\.sin\(tmp0\)"
ASSEMBLY = "tl.inline_asm_elementwise('neg.f64 $0, $1;', '=d,d', [tmp0], tl.float64, True, 1)"


@pytest.mark.parametrize(
    ("gap", "reason"),
    [
        ("libdevice.sinpi(tmp0)", "libdevice's __nv_sinpi is not"),
        (ASSEMBLY, "the PTX 'neg.f64 $0, $1;' is not"),
        ("tmp0 + tl.extra.cuda.num_threads()", "Triton's interpreter fails"),
    ],
)
def test_a_gap_in_the_interpreter_excuses_no_step_before_it(simulator, gap, reason):
    def judge(first_call):
        def edit(match):
            return gap if "*fp64" in match.string else first_call or match[0]

        return simulator.judge(TWO_CALLS, SINE_CALL, edit)

    assert judge(None).startswith(f"unsupported: {reason}")
    assert judge("tmp0").startswith("mismatch")


def test_what_needs_a_gpu_is_excused_but_another_error_in_its_place_is_not(simulator):
    def judge(statement):
        return simulator.judge(SINE, "import triton\n", f"import triton, torch; {statement}\n")

    assert judge("torch.ones(1).cuda()").startswith("unsupported: it asks for a real GPU")
    assert judge("torch.ones(1).view(2)").startswith("crash: RuntimeError")


def test_a_setting_that_needs_a_gpu_is_excused_but_a_fault_before_inductor_is_not(simulator):
    wrapped = f'compile(cpp_wrapper="true")\n{SINE}'
    assert simulator.judge(wrapped).startswith("unsupported: cpp_wrapper is not simulated")
    with mock.patch("torch._inductor.compile_fx._recursive_joint_graph_passes", None):
        assert simulator.judge(wrapped).startswith("crash: TypeError")


def test_heads_that_are_too_narrow_are_refused_but_a_fault_before_that_is_not(simulator):
    narrow = (
        "def fn(q):\n  def same(score, b, h, i, j):\n    return score * 2\n"
        "  return flex_attention(same, q, q, q)\nfn(random(float32, 1, 1, 2, 4))"
    )
    assert simulator.judge(narrow).startswith("unsupported: PyTorch declines the program: NYI")
    with mock.patch("torch._inductor.compile_fx._recursive_joint_graph_passes", None):
        assert simulator.judge(narrow).startswith("crash: TypeError")


def test_a_kernel_that_cannot_be_run_here_must_still_compile(simulator):
    cooperative = ("triton_meta={", "triton_meta={'launch_cooperative_grid': True, ")
    assert "wait for each other" in simulator.judge(SINE, *cooperative)
    with mock.patch.object(limits, "MAX_SECONDS", 0):
        assert simulator.judge(SINE).startswith("unsupported: its kernels take more than 0 s")
        assert simulator.judge(SINE, SINE_CALL, "nothing").startswith("crash: CompilationError")


# What PTX defines, where NumPy gives something else. The first is from a report of a real GPU.
@pytest.mark.parametrize(
    ("expression", "dtype", "x", "y", "result"),
    [
        ("x % y", torch.float32, 1e10, 1e-20, 166.8701171875),
        ("x % y", torch.float64, -1.5, math.inf, -1.5),
        ("x.to(tl.int32)", torch.float64, 1e10, 0, 2**31 - 1),
        ("x.to(tl.bfloat16)", torch.float32, 300.7, 0, 300),
        ("x.to(tl.bfloat16)", torch.float32, 0.1, 0, 0.10009765625),
        ("(x > 0) + (y > 0)", torch.int32, 1, 1, 0),
    ],
)
def test_an_instruction_gives_what_the_gpu_does(simulator, expression, dtype, x, y, result):
    tensors = (torch.tensor([number] * 2, dtype=dtype) for number in (x, y))
    with (
        simulator.editing(r"tmp2 = tmp0 \* tmp1", f"x = tmp0; y = tmp1; tmp2 = {expression}"),
        torch._inductor.config.patch(force_disable_caches=True),
    ):
        torch._dynamo.reset()
        actual = torch.compile(lambda x, y: x * y)(*tensors)
    assert actual.tolist() == [result] * 2


def test_a_reproducer_is_for_a_gpu_and_runs_on_the_simulator_without_one(simulator, tmp_path):
    narrow = SINE.replace("return x.sin()", "with autocast(bfloat16):\n    y = x.sin()\n  return y")
    assert simulator.judge(narrow, r"\.sin\(", ".cos(").startswith("mismatch")
    text = simulator.bridge.ask(
        backend="triton-sim",
        rules=simulator.worker.declaration()["reports"],
        program=simulator.request["program"],
        judgement=simulator.judgement,
    )
    assert 'torch.set_default_device("cuda")' in text
    assert 'torch.autocast("cuda"' in text
    # The fault is planted where only Triton's kernels meet it.
    fault = """
from torch._inductor.codegen.triton import TritonOverrides
TritonOverrides.sin = TritonOverrides.cos
"""
    script = tmp_path / "repro.py"
    script.write_text(text.replace("\n\ndef fn", f"{fault}\n\ndef fn"))
    packages = Path(conformance_worker.__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": f"{packages}:{packages.parents[1] / 'scripts'}"}
    done = subprocess.run(
        [TARGET / "bin/python", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "simulated H100" in done.stderr
    assert "AssertionError: Tensor-likes are not close" in done.stderr


@pytest.mark.parametrize(
    ("name", "value", "lack"),
    [
        ("importlib.util.find_spec", lambda _: None, "lacks Triton"),
        ("torch.__version__", type(torch.__version__)("2.9.1"), "older than 2.12.1"),
    ],
)
def test_an_installation_that_will_not_do_is_told_how_to_get_one(name, value, lack):
    advice = f"{lack}; `./dev target triton-sim` installs"
    with mock.patch(name, value), pytest.raises(UnavailableError, match=advice):
        triton_sim.install.__wrapped__()
