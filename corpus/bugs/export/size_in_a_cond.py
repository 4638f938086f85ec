"""masked_fill, add, any operator on bool, float32 with cond, size, dynamic=True: AttributeError: 'int' object has no attribute 'name' (in _export/utils.py:_name_hoo_subgraph_placeholders)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="decompositions")


def fn(z, u, x, y, w):
    size = z.size(0)
    t = torch.masked_fill(z, table, u)

    def if_true34(t35):
        t2 = torch.add(t35, size)
        return t35 * t2

    def if_false40(t41):
        return torch.clone(w)

    t5 = torch.cond(y, if_true34, if_false40, (x,))
    return t


def run(fn):
    z = torch.tensor([1.0, 2.0], dtype=torch.float32)
    table2 = torch.ones((2,), dtype=torch.bool)
    u = torch.tensor(1.0, dtype=torch.float32)
    x = torch.tensor([1.0, 2.0], dtype=torch.float32)
    y = torch.tensor(True, dtype=torch.bool)
    w = torch.tensor([1.0, 2.0], dtype=torch.float32)
    global table
    table = table2
    out = fn(z, u, x, y, w)


run(fn)  # Eager is fine.
run(compile_function(fn, dynamic=True))
