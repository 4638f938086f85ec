"""a function with no operators on float32 with checkpoint, def: KeyError: _checkpoint_context_fn (in _higher_order_ops/wrap.py:proxy_mode_key)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


import torch.utils.checkpoint


def fn(x, y):
    def block17(t18):
        return y

    return torch.utils.checkpoint.checkpoint(block17, x, use_reentrant=False)


def run(fn):
    x = torch.tensor(
        [
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            [7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
            [4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            [7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
            [4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        ],
        dtype=torch.float32,
    )
    y = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn, strict=True))
