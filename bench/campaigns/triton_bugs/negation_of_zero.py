"""pytorch#185696: Triton negates by subtracting from zero, so the angle is 0 in place of pi."""

import torch

torch.compile(lambda x: torch.atan2(x, -x))(torch.tensor([0.0, 1.0], device="cuda"))
