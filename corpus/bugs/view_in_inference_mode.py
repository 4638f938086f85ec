"""any view on float32 with inference_mode: RuntimeError: Cannot set version_counter for inference tensor (in experimental/symbolic_shapes.py:run_node)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x):
    with torch.inference_mode():
        t = x.narrow(0, 2, 1)
    return t


def run(fn):
    x = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
