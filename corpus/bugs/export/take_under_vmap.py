"""take(float32, int64) with vmap, dynamic=True: RuntimeError: Cannot call sizes() on tensor with symbolic sizes/strides (in _library/utils.py:handle_dispatch_mode)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(v, index, x, y):
    def each19(t20):
        def each21(t22):
            t = t22.take(index)
            return x

        t2 = torch.vmap(each21, in_dims=(-2,))(t20)
        return y

    t3 = torch.vmap(each19)(v)
    return v


def run(fn):
    v = torch.tensor(
        [
            [
                [1.1726775, -2.284881, 0.5733408],
                [-1.049431, -1.289455, 1.2174791],
                [-0.37991878, 1.74278, 1.8538198],
                [0.88022757, 0.66189176, 1.6659324],
                [2.1394153, 1.4396725, -0.7747604],
                [2.355014, -0.5744513, -1.308236],
            ],
            [
                [1.8363767, 0.29141638, -2.397848],
                [1.4735256, -1.2418674, -0.18986793],
                [-1.9198736, 2.3884313, -2.3721137],
                [2.0025854, 2.212685, -1.1965477],
                [-0.7083683, -0.33069953, 1.3941734],
                [-0.16456363, -1.4021581, -1.3661432],
            ],
            [
                [0.8328644, -0.3672296, -0.8113988],
                [2.2964303, -2.3747272, 0.6378869],
                [-0.86696076, 1.3955382, -1.5083265],
                [-0.8057689, 0.67244285, -2.1183386],
                [1.9319905, 2.1443803, -2.1572764],
                [-1.2903621, -0.90804124, -2.1736758],
            ],
        ],
        dtype=torch.float32,
    )
    index = torch.tensor(
        [
            [[0, 0], [1, 1], [2, 0], [0, 2], [2, 1], [1, 1]],
            [[0, 2], [1, 1], [1, 0], [2, 0], [0, 0], [2, 1]],
            [[1, 1], [0, 0], [2, 0], [1, 0], [0, 1], [1, 2]],
            [[0, 0], [1, 1], [1, 1], [2, 2], [0, 0], [1, 1]],
            [[2, 1], [0, 0], [2, 1], [0, 2], [0, 1], [2, 0]],
        ],
        dtype=torch.int64,
    )
    x = torch.full((3,), -0.5, dtype=torch.float32)
    y = torch.tensor(
        [
            [-0.5, 0.0, 0.0],
            [-0.5, -0.5, 0.0],
            [-0.5, -0.5, -0.5],
            [-0.5, -0.5, -0.5],
            [-0.5, -0.5, -0.5],
            [-0.5, -0.5, -0.5],
        ],
        dtype=torch.float32,
    )
    out = fn(v, index, x, y)


run(fn)  # Eager is fine.
run(compile_function(fn, dynamic=True))
