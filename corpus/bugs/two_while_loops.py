"""lt, rsub, add, div on int64, float32 with while_loop: AssertionError: Source of 'u0 - 1' is None when lifting it to input of top-level. If it's an unbacked symbol, this could... (in _dynamo/output_graph.py:_lift_symbols_in_symint)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, y, z):
    def goes_on2(t3, t4):
        return t3 < 3

    def step6(t7, t8):
        t2 = torch.rsub(t7, t8)
        t5 = t7.add(1)
        return t5, t2

    t6, t9 = torch.while_loop(goes_on2, step6, (y, x))

    def goes_on16(t17, t18):
        return t17.lt(1)

    def step20(t21, t22):
        t11 = t22.div(2.0)
        t12 = t21 + 1
        return t12, t11

    t13, t14 = torch.while_loop(goes_on16, step20, (z, t9))
    return t14


def run(fn):
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    y = torch.tensor(1, dtype=torch.int64)
    z = torch.tensor(1, dtype=torch.int64)
    out = fn(x, y, z)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
