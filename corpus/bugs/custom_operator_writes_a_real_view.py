"""view_as_real, any write, any operator on float32, complex64 with custom_op: RuntimeError: setStorage: sizes [1, 5, 2, 5, 2], strides [100, 20, 10, 2, 1], storage offset 0, and itemsize 8 requiring... (in _inductor/output_code.py:__call__)

Seen with PyTorch 2.16.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def operator_kernel(t10: torch.Tensor, t11: torch.Tensor) -> torch.Tensor:
    t11 += t10
    return t10 - t11


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t11",))
operator.register_fake(operator_kernel)


def fn(x, y):
    t = torch.view_as_real(y)
    t3 = operator(x, t)


def run(fn):
    x = torch.tensor(
        [
            [
                [
                    [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0]],
                    [[2.0, 3.0], [4.0, 5.0], [6.0, 7.0], [8.0, 9.0], [1.0, 2.0]],
                ],
                [
                    [[3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0], [2.0, 3.0]],
                    [[4.0, 5.0], [6.0, 7.0], [8.0, 9.0], [1.0, 2.0], [3.0, 4.0]],
                ],
                [
                    [[5.0, 6.0], [7.0, 8.0], [9.0, 1.0], [2.0, 3.0], [4.0, 5.0]],
                    [[6.0, 7.0], [8.0, 9.0], [1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
                ],
                [
                    [[7.0, 8.0], [9.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]],
                    [[8.0, 9.0], [1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]],
                ],
                [
                    [[9.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0], [8.0, 9.0]],
                    [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0]],
                ],
            ],
        ],
        dtype=torch.float32,
    )
    y = torch.tensor(
        [
            [
                [
                    [1 + 2j, 2 + 3j, 3 + 4j, 4 + 5j, 5 + 6j],
                    [6 + 7j, 7 + 8j, 8 + 2j, 9 + 3j, 1 + 4j],
                ],
                [
                    [2 + 5j, 3 + 6j, 4 + 7j, 5 + 8j, 6 + 2j],
                    [7 + 3j, 8 + 4j, 9 + 5j, 1 + 6j, 2 + 7j],
                ],
                [
                    [3 + 8j, 4 + 2j, 5 + 3j, 6 + 4j, 7 + 5j],
                    [8 + 6j, 9 + 7j, 1 + 8j, 2 + 2j, 3 + 3j],
                ],
                [
                    [4 + 4j, 5 + 5j, 6 + 6j, 7 + 7j, 8 + 8j],
                    [9 + 2j, 1 + 3j, 2 + 4j, 3 + 5j, 4 + 6j],
                ],
                [
                    [5 + 7j, 6 + 8j, 7 + 2j, 8 + 3j, 9 + 4j],
                    [1 + 5j, 2 + 6j, 3 + 7j, 4 + 8j, 5 + 2j],
                ],
            ],
        ],
        dtype=torch.complex64,
    )
    out = fn(x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn))
