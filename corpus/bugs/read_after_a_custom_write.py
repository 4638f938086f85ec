"""neg, any write on float32 with custom_op: wrong values (in lowering aten.neg)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def operator_kernel(t2: torch.Tensor, t3: torch.Tensor) -> None:
    t3.neg_()


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t3",))


def fn(x):
    t = torch.neg(x)
    operator(t, x)
    return torch.neg(t)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 1.0,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
