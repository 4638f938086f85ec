"""sub, any operator on float32, complex64 with cond: RuntimeError: It seems one of cond's output stride is not a simple accumulative multiplication of sizes. This could be b... (in _higher_order_ops/cond.py:_bound_stride)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(z, x, y):
    def if_true3(t4):
        return t4.sub(x)

    def if_false8(t9):
        return t9.asin()

    t3 = torch.cond(y, if_true3, if_false8, (z,))
    return t3


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64, requires_grad=True)
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    y = torch.tensor(1.0, dtype=torch.float32)
    out = fn(z, x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
