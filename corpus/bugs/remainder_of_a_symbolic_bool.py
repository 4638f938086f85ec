"""a function with no operators with scalar arithmetic, dynamic=True: TypeError: unsupported operand type(s) for %: 'SymBool' and 'int' (in _dynamo/utils.py:run_node)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(s):
    value2 = (s >= 2.0) % 4


def run(fn):
    out = fn(0.5)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager", dynamic=True))
