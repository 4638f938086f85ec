"""any write, conj, reshape on complex64: RuntimeError: view size is not compatible with input tensor's size and stride (at least one dimension spans across two c... (in _aot_autograd/functional_utils.py:gen_alias_from_base)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(z, x):
    z *= x
    t = torch.conj(z)
    return torch.reshape(t, [1, -1])


def run(fn):
    z_data = torch.tensor([1 + 2j, 2 + 3j, 3 + 4j, 4 + 5j, 5 + 6j], dtype=torch.complex64)
    z = z_data.as_strided((2, 2), (3, 1))
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z, x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
