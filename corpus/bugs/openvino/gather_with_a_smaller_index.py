"""gather(float32, int64): RuntimeError: Shapes [2,3,2,4] and [2,3,1,4] are not consistent, `data` and `indices` must have equal or intersecting di... (in translation of aten.gather)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index):
    return x.gather(0, index)


def run(fn):
    x = torch.tensor(
        [
            [
                [
                    [-0.7535418, -2.3527029, -0.41834384, -0.45892277],
                    [-0.5159498, -2.4470272, -2.4013414, -1.1948986],
                ],
                [
                    [0.43302098, -0.12762317, 1.5998315, 0.5454146],
                    [2.4824798, 1.4333528, -0.24403663, -1.6381748],
                ],
                [
                    [0.18007225, -1.8479427, -2.3097258, 1.0138624],
                    [0.46795583, 1.9190851, -0.93781966, -2.0207002],
                ],
            ],
            [
                [
                    [2.4251225, -0.386363, 0.91574603, -2.029933],
                    [-0.1798595, -0.6943337, 0.62738794, -0.6288252],
                ],
                [
                    [-0.67134655, 0.90469706, 2.3758445, 0.96237457],
                    [-0.27550647, 1.8342319, 1.6667858, 0.32002413],
                ],
                [
                    [1.489163, 0.70738864, -2.1139627, 1.6844819],
                    [0.9177866, 0.09149534, -2.138356, 1.4004735],
                ],
            ],
        ],
        dtype=torch.float32,
    )
    index = torch.tensor(
        [
            [[[0, 1, 0, 0]], [[0, 0, 0, 0]], [[1, 0, 1, 1]]],
            [[[0, 0, 0, 1]], [[1, 1, 1, 1]], [[1, 0, 1, 1]]],
        ],
        dtype=torch.int64,
    )
    out = fn(x, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
