"""permute, transpose, matmul, 3 more operators on float16, float32: RuntimeError: expected scalar type torch.float32 but found torch.float16 (in torch/_meta_registrations.py:common_meta_baddbmm_bmm)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y, table):
    t = torch.permute(table, [0, 2, 1, 3])
    t2 = torch.permute(table, [0, 2, 1, 3])
    t3 = x.permute([0, 2, 1, 3])
    t4 = t2.transpose(-2, -1)
    t5 = t @ t4
    t6 = t5 / 2.0
    t7 = t6.softmax(-1)
    t8 = t7.to(torch.float16)
    t9 = t3.to(torch.float16)
    t10 = t8 @ t9
    return t10 @ y


def run(fn):
    table = torch.tensor(
        [
            [[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [[7.0, 8.0], [9.0, 1.0], [2.0, 3.0]]],
            [[[4.0, 5.0], [6.0, 7.0], [8.0, 9.0]], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]],
            [[[7.0, 8.0], [9.0, 1.0], [2.0, 3.0]], [[4.0, 5.0], [6.0, 7.0], [8.0, 9.0]]],
        ],
        dtype=torch.float32,
    )
    x = torch.tensor(
        [
            [[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [[7.0, 8.0], [9.0, 1.0], [2.0, 3.0]]],
            [[[4.0, 5.0], [6.0, 7.0], [8.0, 9.0]], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]],
            [[[7.0, 8.0], [9.0, 1.0], [2.0, 3.0]], [[4.0, 5.0], [6.0, 7.0], [8.0, 9.0]]],
        ],
        dtype=torch.float32,
    )
    y = torch.tensor(
        [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]], [[9.0, 1.0], [2.0, 3.0]]],
        dtype=torch.float16,
    )
    out = fn(x, y, table)


run(fn)  # Eager is fine.
run(torch.compile(fn))
