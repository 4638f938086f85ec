"""a function with no operators with autocast, for, if, no_grad: AssertionError: expected len(self.block_stack) == 1 to be true (in _dynamo/symbolic_convert.py:update_block_stack)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(value):
    with torch.no_grad(), torch.autocast("cpu", dtype=torch.bfloat16):
        for i in range(1):
            if value:
                pass


def run(fn):
    out = fn(False)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
