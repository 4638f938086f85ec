"""to on float32 with enable_complex_wrapper: two outputs do not share the memory that eager's do (in complex wrapper)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(x):
    t = x.to(torch.complex64)
    t2 = t.to(torch.complex64)
    return t, t2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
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
