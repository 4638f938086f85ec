"""any operator, alias_copy, clone on float32: two outputs share memory where eager's do not (in pass remove_noop_ops)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(table):
    t = torch.neg(table)
    t2 = torch.alias_copy(t)
    t3 = torch.clone(t2)
    return t2, t3


def run(fn):
    table = torch.ones((1,), dtype=torch.float32)
    out = fn(table)

    def addresses(t):
        starts = torch.tensor([t.data_ptr()])
        for size, step in zip(t.shape, t.stride()):
            starts = starts.reshape(-1, 1) + torch.arange(size) * step * t.element_size()
        return starts.reshape(-1, 1) + torch.arange(t.element_size())

    return bool(torch.isin(addresses(out[1]), addresses(out[0])).any())


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"whether the outputs share memory is {actual} instead of {expected}"
