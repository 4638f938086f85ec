"""lt, any operator, add on int64, float32 with scalar arithmetic, while_loop, dynamic=True: NameError: name 's72' is not defined (in _inductor/output_code.py:__call__)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(s, x, y, z):
    value = s % 4

    def goes_on3(t4, t5):
        return t4 < value

    def step7(t8, t9):
        t2 = t9 * x
        t3 = t8 + 1
        return t3, t2

    t6, t7 = torch.while_loop(goes_on3, step7, (z, y))
    return t6


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    z = torch.tensor(1, dtype=torch.int64)
    out = fn(3, x, y, z)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
