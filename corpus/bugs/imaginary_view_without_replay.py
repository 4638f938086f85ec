"""any view, conj on complex64 with a conj input, view_replay_for_aliased_outputs=false: RuntimeError: view_as_real doesn't work on unresolved conjugated tensors.  To resolve the conjugate tensor so you can vi... (in _aot_autograd/functional_utils.py:gen_alias_from_base)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "view_replay_for_aliased_outputs"):
    torch._functorch.config.view_replay_for_aliased_outputs = False


def fn(z):
    t = z.imag
    return torch.conj(t)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64).conj()
    out = fn(z)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
