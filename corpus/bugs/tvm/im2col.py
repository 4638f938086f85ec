"""im2col(float32): ValueError: index_tensor: cannot broadcast index shapes. Mismatch at axis 0: T.int64(4) vs T.int64(2) (in manipulate.cc:tvm::Type tvm::relax::InferTypeIndexTensor(const tvm::Call&, const BlockBuilder&))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    return torch.ops.aten.im2col(x, [1, 1], [1, 1], [0, 0], [1, 1])


def run(fn):
    x = torch.tensor(
        [
            [
                [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]],
                [[9.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]],
            ],
            [
                [[8.0, 9.0], [1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
                [[7.0, 8.0], [9.0, 1.0], [2.0, 3.0], [4.0, 5.0]],
            ],
            [
                [[6.0, 7.0], [8.0, 9.0], [1.0, 2.0], [3.0, 4.0]],
                [[5.0, 6.0], [7.0, 8.0], [9.0, 1.0], [2.0, 3.0]],
            ],
            [
                [[4.0, 5.0], [6.0, 7.0], [8.0, 9.0], [1.0, 2.0]],
                [[3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0]],
            ],
        ],
        dtype=torch.float32,
    )
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
