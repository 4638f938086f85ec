"""any write on complex64 with custom_op: AssertionError: auto_functionalized_v2 was not removed (in fx_passes/post_grad.py:decompose_auto_functionalized)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def operator_kernel(t2: torch.Tensor, t3: torch.Tensor) -> None:
    t3 -= t2


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t3",))


def fn(w, x):
    operator(x, w)


def run(fn):
    w = torch.tensor([1 + 2j], dtype=torch.complex64)
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(w, x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
