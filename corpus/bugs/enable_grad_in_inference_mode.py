"""any operator on float32 with enable_grad, inference_mode, modes_around_calls: the output's requires_grad is not eager's

Seen with PyTorch 2.14.1.
"""

import torch


def fn(b):
    with torch.enable_grad():
        t = torch.neg(b)
    return t


def run(fn):
    b = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    fn = torch.inference_mode()(fn)
    out = fn(b)
    return out


expected = run(fn).requires_grad
actual = run(torch.compile(fn, backend="aot_eager")).requires_grad
assert actual == expected, f"requires_grad is {actual} instead of {expected}"
