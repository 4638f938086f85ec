"""sub(float32, complex literal, alpha=float literal) with jvp: signal: Segmentation fault (in aliasing check of the first call)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, table):
    def function0(t1):
        return t1.sub(2 + 1j, alpha=2.0)

    t2, t3 = torch.func.jvp(function0, (table,), (x,))
    return t3


def run(fn):
    table = torch.ones((1,), dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x, table)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
