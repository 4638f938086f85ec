"""pytorch#183250: Inductor fuses a split scan with a reduction, and then cannot write that."""

import torch

rows = torch.full((2, 8193), 1.0001, device="cuda", requires_grad=True)
torch.compile(lambda x: x.cumprod(1).sum())(rows).backward()
