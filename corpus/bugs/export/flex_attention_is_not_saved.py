"""a function with no operators on float32 with flex_attention: SerializeError: Unsupported list/tuple argument type: [<class 'int'>, <class 'int'>, <class 'torch.fx.node.Node'>, <clas... (in serde/serialize.py:serialize_input)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="export")


import torch.nn.attention.flex_attention


def fn(x, y, a):
    def score_mod0(t1, t2, t3, t4, t5):
        return t1

    t = torch.nn.attention.flex_attention.flex_attention(x, y, a, score_mod=score_mod0)
    return t


def run(fn):
    x = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    y = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    a = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    out = fn(x, y, a)


run(fn)  # Eager is fine.
run(compile_function(fn))
