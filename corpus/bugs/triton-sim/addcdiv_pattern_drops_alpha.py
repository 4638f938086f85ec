"""div, mul, add on float32: slightly wrong values (in pattern post_grad._fuse_addcdiv_to_fma)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

if not torch.cuda.is_available():
    from conformance_scripts.simulation import (
        rerun,  # Needs the Python of `./dev target triton-sim`.
    )

    rerun(__file__)

torch.set_num_threads(1)
torch.set_default_device("cuda")
torch.backends.cudnn.allow_tf32 = False


def fn(d, x, y):
    t = y / x
    t2 = t * 0.001
    return d.add(t2, alpha=2.0)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    d = cast(torch.ones((1,), dtype=torch.float32))
    y = cast(torch.ones((1,), dtype=torch.float32))
    x = cast(torch.tensor(1.0, dtype=torch.float32))
    out = fn(d, x, y)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
