"""a function with no operators on float32 with dict, getitem, if, match, setitem, dynamic=True: wrong values

Seen with PyTorch 2.14.1.
"""

import torch


def fn(value, y, z):
    entries = {"second": y}
    match bool(value):
        case True:
            entries["second"] = z
    return entries["second"]


def run(fn):
    y = torch.ones((1,), dtype=torch.float32)
    z = torch.tensor([0.61], dtype=torch.float32)
    out = fn(2, y, z)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="eager", dynamic=True))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 0.6100000143051147,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
