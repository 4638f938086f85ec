"""pytorch#187935: in double precision `signbit` is written as a comparison with zero."""

import torch

torch.compile(torch.signbit)(torch.tensor([-0.0, 0.0, -2.0], dtype=torch.float64, device="cuda"))
