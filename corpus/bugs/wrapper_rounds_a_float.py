"""sub(complex128, float literal, alpha=float literal) with enable_complex_wrapper: slightly wrong values (in complex rule aten.sub)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(z):
    return torch.sub(z, 0.2, alpha=2.0)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex128)
    out = fn(z)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 0.6 + 2j,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# These are within default tolerances, but beyond what rounding allows.
torch.testing.assert_close(got[0], want[0], rtol=0, atol=8.7e-15)
