"""The worker on a stand-in for a GPU, which keeps an error to itself until it is waited for."""

import pytest
import torch
from conformance_worker import cuda
from conformance_worker.torch_compile import TorchCompile
from torch._inductor import cudagraph_trees

DOUBLE = "def fn(x):\n  return x + x\nx = random(float32, 2)\nfn(x)\nfn(x)"
BAD_INDEX = """
def fn(x, i):
    return x.index_select(0, i)
x = random(float32, 2)
raises(fn(x, values(int64, [5])))
fn(x, values(int64, [1]))
"""


class Gpu:
    error = None

    def synchronize(self):
        if self.error:
            raise RuntimeError(f"CUDA error: {self.error}")


@pytest.fixture
def run(bridge, monkeypatch):
    """Runs a case on a GPU that goes wrong with the first kernel of a stage."""
    worker = TorchCompile("dynamo:eager", {})
    gpu = Gpu()
    monkeypatch.setattr(cuda, "torch", type("torch", (), {"cuda": gpu}))
    gpu.is_initialized = lambda: True
    gpu.current_device = lambda: 0

    def run(notation, faulty_stage, error):
        def announce(stage):
            gpu.error = error if stage == faulty_stage else gpu.error

        return worker.run(bridge.ask(notation=notation), announce)

    return run


def test_an_assertion_in_eager_is_no_finding_and_ends_the_worker(run):
    outcome = run(BAD_INDEX, "eager", "device-side assert triggered")
    assert outcome == {"compiled": [], "unsupported": cuda.EAGER_ASSERTS, "spoils_worker": True}


def test_the_steps_after_an_expected_assertion_are_not_blamed(run):
    outcome = run(BAD_INDEX, "compiled", "device-side assert triggered")
    assert [list(record) for record in outcome["compiled"]] == [["raised"]]
    assert outcome["unsupported"] == cuda.COMPILED_ASSERTS
    assert outcome["spoils_worker"]


def test_a_fault_of_a_compiled_kernel_is_a_crash_of_its_own_step(run):
    outcome = run(DOUBLE, "compiled", "an illegal memory access")
    (record,) = outcome["compiled"]
    assert record["raised"]["message"] == "CUDA error: an illegal memory access"
    assert "unsupported" not in outcome
    assert outcome["spoils_worker"]


def test_an_error_on_the_host_leaves_the_worker_at_work(run):
    outcome = run(BAD_INDEX, None, None)
    assert len(outcome["compiled"]) == 2
    assert not outcome.keys() & {"unsupported", "spoils_worker"}


def test_convolutions_keep_all_of_a_float32(monkeypatch):
    monkeypatch.setattr(torch, "set_default_device", lambda device: None)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    cuda.make_default()
    assert not torch.backends.cudnn.allow_tf32


def test_a_kernel_that_eager_lacks_there_is_unsupported(run):
    program = "def fn(x):\n  return x @ x\nfn(values(bool, [[True]]))"
    assert "not implemented for 'Bool'" in run(program, None, None)["unsupported"]


def test_outputs_have_no_place_where_cuda_graphs_may_take_it(run, monkeypatch):
    def first_output():
        return run(DOUBLE, None, None)["compiled"][0]["observations"][0]

    assert "allocation" in first_output()
    monkeypatch.setattr(cudagraph_trees, "get_manager", lambda *_, **__: object())
    assert "allocation" not in first_output()
