"""Puts Inductor's wrapper, the Python that allocates buffers and launches kernels, on the CPU."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._inductor.graph import GraphLowering

from conformance_worker.triton_sim.hooks import intercept

# In every dtype this byte makes a huge number, or a Boolean that is true.
_GARBAGE = 0x7B

# None adds a line, since Inductor maps lines to the program's.
_REWRITES = {
    r"empty_strided_cuda = .*": f"from {__name__} import allocate as empty_strided_cuda",
    r"from torch\._C import _cuda_getCurrentRawStream as (\w+)": r"\1 = int",
    r"with torch\.cuda\._DeviceGuard\(0\):": "if True:",
    r"torch\.cuda\.(set_device\(0\)|synchronize\(\))": "pass",
    r"device\(type='cuda', index=0\)": "device(type='cpu')",
    r"'cuda:0'": "'cpu'",
}


def install() -> None:
    intercept(GraphLowering, "_compile_to_module_lines", _load_on_cpu)


def allocate(sizes: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """A read of what no kernel has written then shows, and shows in every run."""
    buffer: torch.Tensor = torch._C._dynamo.guards._empty_strided_cpu(sizes, strides, dtype)
    buffer.untyped_storage().fill_(_GARBAGE)
    return buffer


def _load_on_cpu(load: Callable[..., Any], graph: Any, code: Any) -> Any:
    for pattern, replacement in _REWRITES.items():
        code.value = re.sub(pattern, replacement, code.value)
    return load(graph, code)
