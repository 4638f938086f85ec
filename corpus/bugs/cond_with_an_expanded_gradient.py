"""any operator, sum, mul on float32 with cond: AssertionError: expected b_val == 1 when a_val == 1, got b_val=0 (in _higher_order_ops/cond.py:_bound_stride)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(z, x, y):
    def if_true3(t4):
        return 2.0 / t4

    def if_false6(t7):
        t2 = y.sum()
        return t7.mul(t2)

    t5 = torch.cond(x, if_true3, if_false6, (z,))
    return t5


def run(fn):
    z = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    x = torch.tensor(1.0, dtype=torch.float32)
    y = torch.tensor(
        [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]],
        dtype=torch.float32,
        requires_grad=True,
    )
    out = fn(z, x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
