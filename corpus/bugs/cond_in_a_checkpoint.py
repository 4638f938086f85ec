"""any operator on float32 with checkpoint, cond: NotImplementedError: There was no rule registered for HigherOrderOperator cond and mode <torch.utils.checkpoint._Caching... (in _higher_order_ops/cond.py:__call__)

Seen with PyTorch 2.14.1.
"""

import torch
import torch.utils.checkpoint


def fn(x, y, z, w, u):
    def block27(t28):
        def if_true36(t37):
            return t37 / 2.0

        def if_false39(t40):
            return t40.mul(w)

        t3 = torch.cond(z, if_true36, if_false39, (y,))
        return u

    return torch.utils.checkpoint.checkpoint(block27, x, use_reentrant=False)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    z = torch.tensor(1.0, dtype=torch.float32)
    w = torch.tensor(1.0, dtype=torch.float32)
    u = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y, z, w, u)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
