"""add(complex64, complex64) with checkpoint, def: NetworkXError: node source not in graph (in preflowpush.py:preflow_push_impl)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


import torch.utils.checkpoint


def fn(z, u):
    def block29(t30):
        return t30 + u

    return torch.utils.checkpoint.checkpoint(block29, z, use_reentrant=False)


def run(fn):
    z = torch.tensor(
        [
            [
                [[1 + 2j], [2 + 3j], [3 + 4j], [4 + 5j], [5 + 6j]],
                [[6 + 7j], [7 + 8j], [8 + 2j], [9 + 3j], [1 + 4j]],
                [[2 + 5j], [3 + 6j], [4 + 7j], [5 + 8j], [6 + 2j]],
            ],
            [
                [[7 + 3j], [8 + 4j], [9 + 5j], [1 + 6j], [2 + 7j]],
                [[3 + 8j], [4 + 2j], [5 + 3j], [6 + 4j], [7 + 5j]],
                [[8 + 6j], [9 + 7j], [1 + 8j], [2 + 2j], [3 + 3j]],
            ],
        ],
        dtype=torch.complex64,
    )
    u = torch.tensor(
        [
            [
                [[1 + 2j], [2 + 3j], [3 + 4j], [4 + 5j], [5 + 6j]],
                [[6 + 7j], [7 + 8j], [8 + 2j], [9 + 3j], [1 + 4j]],
                [[2 + 5j], [3 + 6j], [4 + 7j], [5 + 8j], [6 + 2j]],
            ],
            [
                [[7 + 3j], [8 + 4j], [9 + 5j], [1 + 6j], [2 + 7j]],
                [[3 + 8j], [4 + 2j], [5 + 3j], [6 + 4j], [7 + 5j]],
                [[8 + 6j], [9 + 7j], [1 + 8j], [2 + 2j], [3 + 3j]],
            ],
        ],
        dtype=torch.complex64,
        requires_grad=True,
    )
    out = fn(z, u)


run(fn)  # Eager is fine.
run(torch.compile(fn))
