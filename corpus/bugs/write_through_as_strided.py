"""mul_, as_strided, div, scaled_dot_product_attention on float32, complex64: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, z, y, a, w):
    z *= y
    t = z.as_strided([1], [1])
    t *= 2.0
    t2 = torch.div(z, y)
    t3 = torch.nn.functional.scaled_dot_product_attention(x, w, a)
    return t2, t, t3


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    y = torch.ones((1,), dtype=torch.float32)
    a = torch.ones((1, 1), dtype=torch.float32)
    w = torch.ones((1, 1), dtype=torch.float32)
    out = fn(x, z, y, a, w)
    return out[1]


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=1.3e-05)
