"""unsqueeze, roll, copy_, 2 more operators on float32: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, table):
    t0 = torch.unsqueeze(table, -4)
    t1 = t0.roll([1, 3, 1, -6], [-4, 1, 3, 1])
    t0.copy_(t1)
    t6, t7 = table.kthvalue(2)
    t8 = x.cumprod(-1)
    return t7


def run(fn):
    x_2_data = torch.tensor(
        [
            1.0,
            2.0,
            3.0,
            4.0,
            5.0,
            6.0,
            7.0,
            8.0,
            9.0,
            1.0,
            2.0,
            3.0,
            4.0,
            5.0,
            6.0,
            7.0,
            8.0,
            9.0,
            1.0,
            2.0,
            3.0,
            4.0,
            5.0,
            6.0,
        ],
        dtype=torch.float32,
    )
    x_2 = x_2_data.as_strided((3,), (4,))
    table_2 = x_2_data.as_strided((1, 1, 3), (10, 5, 1), 4)
    out = fn(x_2, table_2)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
assert actual[0] == expected[0], f"{actual[0]} instead of {expected[0]}"
