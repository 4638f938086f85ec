"""add_(conj complex64, complex64) with inputs on one storage: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, w):
    z.add_(w)
    return z


def run(fn):
    z_data = torch.tensor(
        [
            1 + 2j,
            2 + 3j,
            3 + 4j,
            4 + 5j,
            5 + 6j,
            6 + 7j,
            7 + 8j,
            8 + 2j,
            9 + 3j,
            1 + 4j,
            2 + 5j,
            3 + 6j,
            4 + 7j,
            5 + 8j,
            6 + 2j,
            7 + 3j,
            8 + 4j,
            9 + 5j,
            1 + 6j,
            2 + 7j,
            3 + 8j,
            4 + 2j,
            5 + 3j,
        ],
        dtype=torch.complex64,
    )
    z = z_data.as_strided((5,), (1,), 15).conj()
    w = z_data.as_strided((5,), (1,), 18)
    out = fn(z, w)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[3], expected[3], rtol=0, atol=1.6e-05)
torch.testing.assert_close(actual[4], expected[4], rtol=0, atol=2e-05)
torch.testing.assert_close(actual[2], expected[2], rtol=0, atol=2.9e-05)
