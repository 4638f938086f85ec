"""clone, any write, any operator on float32 with custom_op: wrong values (in pass remove_noop_ops)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def operator_kernel(t3: torch.Tensor, t4: torch.Tensor) -> torch.Tensor:
    t4.neg_()
    return torch.neg(t3)


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t4",))
operator.register_fake(operator_kernel)


def fn(x):
    t = torch.clone(x)
    t5 = operator(t, x)
    return t5


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: -1.0,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
