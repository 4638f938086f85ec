"""Makes Inductor believe that every tensor is on an H100.

Tensors stay on the CPU, the fake ones too. Only their answer to "where are you?" changes, and only
when Inductor asks. So Inductor chooses as for CUDA, while Dynamo, autograd and the fake kernels go
on describing the CPU's kernels, which are the ones that will run beside Triton's.
"""

import contextlib
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch._inductor.config
import torch.utils._triton
from torch._dynamo.device_interface import CudaInterface
from torch._inductor import compile_fx, decomposition, scheduler
from torch._inductor.runtime import triton_helpers
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.fx.node import map_aggregate

from conformance_worker.triton_sim import limits
from conformance_worker.triton_sim.hooks import Change, changed, intercept

GPU = torch.device("cuda", 0)
_CPU = torch.device("cpu")

H100 = types.SimpleNamespace(
    name="NVIDIA H100 80GB HBM3",
    gcnArchName="NVIDIA H100 80GB HBM3",
    major=9,
    minor=0,
    multi_processor_count=132,
    warp_size=32,
    regs_per_multiprocessor=65536,
    max_threads_per_multi_processor=2048,
    max_threads_per_block=1024,
    shared_memory_per_block=49152,
    shared_memory_per_block_optin=232448,
    shared_memory_per_multiprocessor=233472,
    total_memory=80 << 30,
    L2_cache_size=50 << 20,
)

# Inductor's decompositions of these ask for the device, and run while autograd is still traced.
_aten = torch.ops.aten
_DECOMPOSED_EARLY = (_aten.mm, _aten.bmm, _aten.addmm, _aten.convolution_backward)


class _Pretence:
    def __init__(self) -> None:
        self._is_on = False

    @contextlib.contextmanager
    def kept_up(self) -> Iterator[None]:
        with changed([*self._answers, (self, "_is_on", True)]):
            yield

    def truthfully(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if not self._is_on:
            return function(*arguments, **keywords)
        self._is_on = False
        try:
            return function(*arguments, **keywords)
        finally:
            self._is_on = True

    @functools.cached_property
    def _answers(self) -> list[Change]:
        def device(truth: Any) -> property:
            def answer(tensor: torch.Tensor) -> torch.device:
                device: torch.device = truth.__get__(tensor)
                return GPU if self._is_on and device.type == "cpu" else device

            return property(answer)

        def flag(kind: str) -> property:
            truth = getattr(torch.Tensor, f"is_{kind}")
            return property(lambda t: t.device.type == kind if self._is_on else truth.__get__(t))

        return [
            (torch.Tensor, "device", device(torch.Tensor.device)),
            (FakeTensor, "device", device(FakeTensor.device)),
            (FunctionalTensor, "device", device(FunctionalTensor.device)),
            (torch.Tensor, "is_cuda", flag("cuda")),
            (torch.Tensor, "is_cpu", flag("cpu")),
        ]


_pretence = _Pretence()


def install() -> None:
    _describe_gpu()
    intercept(compile_fx, "_compile_fx_inner", _compile_for_gpu)
    intercept(compile_fx, "_recursive_post_grad_passes", _rewrite_for_gpu)
    intercept(FakeTensorMode, "dispatch", _dispatch_on_cpu)
    intercept(FakeTensorMode, "from_tensor", _pretence.truthfully)
    intercept(FakeTensor, "__new__", _create_on_cpu)
    table = decomposition.decompositions
    for operator, function in table.items():
        if getattr(operator, "overloadpacket", None) in _DECOMPOSED_EARLY:
            table[operator] = _pretence.kept_up()(function)
    config = torch._inductor.config
    # Only the CPU's weights are packed for oneDNN.
    config.cpp.weight_prepack = False
    # Other processes would know nothing of the pretence.
    config.compile_threads = 1
    # These load kernels into the driver.
    config.use_static_cuda_launcher = False
    config.bundle_triton_into_fx_graph_cache = False


def _describe_gpu() -> None:
    """`torch.cuda.is_available()` stays false, so that nothing but Inductor reaches for it."""
    capability = H100.major, H100.minor
    torch.cuda.current_device = lambda: GPU.index
    torch.cuda.get_device_name = lambda *_, **__: H100.name
    torch.cuda.get_device_capability = lambda *_, **__: capability
    torch.cuda.get_device_properties = lambda *_, **__: H100
    CudaInterface.get_device_properties = staticmethod(lambda *_: H100)
    CudaInterface.get_compute_capability = staticmethod(lambda *_: 10 * H100.major + H100.minor)
    CudaInterface.is_bf16_supported = staticmethod(lambda *_, **__: True)
    scheduler.has_triton = lambda: True
    # The estimate needs the GPU's clock rates, and serves only to overlap communication.
    scheduler.BaseSchedulerNode._get_estimated_runtime = lambda _: 0.0
    torch.utils._triton.triton_hash_with_backend = lambda: "simulated"
    triton_helpers.set_driver_to_gpu = lambda: None


def _compile_for_gpu(
    compile_graph: Callable[..., Any], module: Any, *arguments: Any, **keywords: Any
) -> Any:
    limits.check_settings(torch._inductor.config)
    _name_only_the_gpu(module)
    with _pretence.kept_up():
        return compile_graph(module, *arguments, **keywords)


def _rewrite_for_gpu(
    rewrite: Callable[..., Any], module: Any, *arguments: Any, **keywords: Any
) -> None:
    """A pass may put a tensor on the CPU, such as a loop's counter, which the pretence denies."""
    rewrite(module, *arguments, **keywords)
    _name_only_the_gpu(module)


def _name_only_the_gpu(module: torch.nn.Module) -> None:
    for each in module.modules():
        if isinstance(each, torch.fx.GraphModule):
            for node in each.graph.nodes:
                node.args, node.kwargs = _moved((node.args, node.kwargs), "cpu", GPU)
            each.recompile()


def _dispatch_on_cpu(
    dispatch: Callable[..., Any],
    mode: Any,
    operator: Any,
    classes: Any,
    args: Any = (),
    kwargs: Any = None,
) -> Any:
    if kwargs and kwargs.get("device") is not None:
        kwargs = kwargs | {"device": _moved(kwargs["device"], "cuda", _CPU)}
    if any(isinstance(argument, torch.device) for argument in args):
        args = tuple(_moved(args, "cuda", _CPU))
    return _pretence.truthfully(dispatch, mode, operator, classes, args, kwargs or {})


def _create_on_cpu(create: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return create(*_moved(arguments, "cuda", _CPU), **_moved(keywords, "cuda", _CPU))


def _moved(values: Any, kind: str, destination: torch.device) -> Any:
    def move(value: Any) -> Any:
        return destination if isinstance(value, torch.device) and value.type == kind else value

    return map_aggregate(values, move)
