"""tensor() with enable_complex_wrapper: AssertionError: Please convert all Tensors to FakeTensors first or instantiate FakeTensorMode with 'allow_non_fake_input... (in _subclasses/fake_tensor.py:validate)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn():
    return torch.tensor([2.0, 2.0, 2.0, 2.0, 2.0, 2 + 1j])


def run(fn):
    out = fn()


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
