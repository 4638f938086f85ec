"""mul(complex64, float literal) with enable_complex_wrapper: KeyError: complex64 (in _inductor/utils.py:_type_of)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

if not torch.cuda.is_available():
    from conformance_scripts.simulation import (
        rerun,  # Needs the Python of `./dev target triton-sim`.
    )

    rerun(__file__)

torch.set_num_threads(1)
torch.set_default_device("cuda")
torch.backends.cudnn.allow_tf32 = False
if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(z):
    return z * 2.0


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64, requires_grad=True)
    out = fn(z)


run(fn)  # Eager is fine.
run(torch.compile(fn))
