"""upsample_linear1d(float32) with dynamic=True: RuntimeError: isIntList() INTERNAL ASSERT FAILED at \"ivalue_inl.h\":1981, please report a bug to PyTorch. Expected IntLis... (in autograd/graph.py:_engine_run_backward)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x):
    return torch.ops.aten.upsample_linear1d(x, [1], True, None)


def run(fn):
    x = torch.tensor([[[1.0, 2.0]]], dtype=torch.float32, requires_grad=True)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager", dynamic=True))
