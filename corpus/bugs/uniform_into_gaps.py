"""uniform_(float32, float literal, to=float literal): AssertionError: expected size 2==2, stride 1==2 at dim=0 Error in op: torch.ops.aten.uniform.default (in runtime/runtime_utils.py:assert_tensor_metadata)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._inductor.config

torch.set_num_threads(1)
if hasattr(torch._inductor.config, "fallback_random"):
    torch._inductor.config.fallback_random = True


def fn(u):
    u.uniform_(2.0, to=2.0)


def run(fn):
    u_data = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    u = u_data.as_strided((2,), (2,))
    torch.manual_seed(0)
    out = fn(u)


run(fn)  # Eager is fine.
run(torch.compile(fn))
