"""torch.func inside a compiled function."""

import torch

per_sample = torch.vmap(torch.func.grad(lambda w, x: (w @ x).tanh().square()), (None, 0))
torch.compile(per_sample)(torch.randn(4), torch.randn(5, 4))
