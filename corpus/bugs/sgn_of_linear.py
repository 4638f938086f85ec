"""linear, sgn on float32: AssertionError: Please convert all Tensors to FakeTensors first or instantiate FakeTensorMode with 'allow_non_fake_input... (in _subclasses/fake_tensor.py:validate)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(d, x, y):
    t = torch.nn.functional.linear(y, d, x)
    return torch.sgn(t)


def run(fn):
    d = torch.ones((1, 1), dtype=torch.float32, requires_grad=True)
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(d, x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn))
