"""`backend="conformance"` on CUDA tensors."""

import threading

import pytest
import torch
from conformance_compiler import left_to_eager

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU here")


def compiled(function, fallback=False):
    return torch.compile(function, backend="conformance", options={"fallback": fallback})


def random(*sizes, dtype=torch.complex64):
    return torch.randn(sizes, dtype=dtype, device="cuda", requires_grad=True)


def filtered(z, w, gain=0.5):
    return (torch.fft.fft(z * gain) / (2 + w.abs())) @ z.conj().T


def results(function, *inputs):
    output = function(*inputs)
    return output, torch.autograd.grad(output.abs().sum(), inputs[:2])


def assert_as_eager(function, plain, *inputs):
    expected = results(plain, *inputs)
    torch.testing.assert_close(results(function, *inputs), expected, rtol=1e-3, atol=1e-3)


def test_sizes_and_numbers_change_and_gradients_stay_on_the_device():
    function = compiled(filtered)
    for rows, gain in ((20, 1), (33, 3), (70, 2)):
        assert_as_eager(function, filtered, random(rows, 40), random(40), gain)


def test_nothing_is_copied_and_all_memory_is_pytorchs():
    z, w = random(64, 64), random(64)
    function = compiled(filtered)
    results(function, z, w)
    before = torch.cuda.memory_allocated()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        output = function(z, w)
        torch.cuda.synchronize()
    names = [event.name for event in profile.events()]
    assert "kernel0" in names
    assert not [name for name in names if "memcpy" in name.lower()]
    assert torch.cuda.memory_allocated() >= before + output.nbytes
    del output
    assert torch.cuda.memory_allocated() == before


def test_work_joins_the_current_stream():
    function = compiled(lambda x: x * 2 + 1)
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1000, device="cuda")
        function(x)
        torch.cuda._sleep(200_000_000)
        assert function(x.fill_(3)).eq(7).all()


def test_threads_share_a_function():
    function = compiled(filtered)
    z, w = random(20, 40), random(40)
    expected = results(function, z, w)
    found = []
    threads = [
        threading.Thread(target=lambda: found.append(results(function, z, w))) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    torch.testing.assert_close(found, [expected] * 4)


def test_a_piece_has_one_device():
    def mixed(on_gpu, on_cpu):
        return (on_gpu.sin() * on_cpu.cos().sum()).cpu() + 1, torch.ones(2, device="cuda") * 3

    inputs = torch.randn(5, device="cuda"), torch.randn(3)
    torch.testing.assert_close(compiled(mixed, fallback=True)(*inputs), mixed(*inputs))
    assert left_to_eager(mixed, *inputs)["mul"] == "its tensors are on several devices"


def test_a_captured_graph_replays_with_new_data():
    function = compiled(lambda x: x.sin() * 3, fallback=True)
    x = torch.zeros(8, device="cuda")
    function(x)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = function(x)
    x.fill_(1)
    graph.replay()
    torch.testing.assert_close(y, x.sin() * 3)


def test_autocast_is_left_to_eager():
    x = torch.randn(8, 8, device="cuda")
    with torch.autocast("cuda"):
        assert compiled(lambda x: x @ x, fallback=True)(x).dtype == torch.float16


def test_an_index_is_checked_on_the_device():
    x, index = torch.randn(8, device="cuda"), torch.tensor([7, -1, 0], device="cuda")
    torch.testing.assert_close(compiled(lambda x, i: x[i] * 2)(x, index), x[index] * 2)
