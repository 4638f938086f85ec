"""linalg.det on float32: two outputs share memory where eager's do not (in recomputation)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x):
    t = torch.linalg.det(x)
    t2 = torch.linalg.det(x)
    return t, t2


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32, requires_grad=True)
    out = fn(x)

    def addresses(t):
        starts = torch.tensor([t.data_ptr()])
        for size, step in zip(t.shape, t.stride()):
            starts = starts.reshape(-1, 1) + torch.arange(size) * step * t.element_size()
        return starts.reshape(-1, 1) + torch.arange(t.element_size())

    return bool(torch.isin(addresses(out[1]), addresses(out[0])).any())


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))
assert actual == expected, f"whether the outputs share memory is {actual} instead of {expected}"
