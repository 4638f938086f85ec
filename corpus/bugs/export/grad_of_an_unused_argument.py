"""mul, sum on float32 with grad: RuntimeError: Cannot access data pointer of Tensor that doesn't have storage (in autograd/graph.py:_engine_run_backward)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(z, w):
    def function0(t1, t2):
        t = t1 * 0.5
        return torch.sum(t)

    t4, t5 = torch.func.grad(function0, argnums=(0, 1))(z, w)
    return t4


def run(fn):
    z = torch.tensor([[1.0], [2.0], [3.0], [4.0], [5.0]], dtype=torch.float32)
    w = torch.tensor([[1.0], [2.0], [3.0], [4.0], [5.0]], dtype=torch.float32)
    out = fn(z, w)


run(fn)  # Eager is fine.
run(compile_function(fn))
