"""pytorch#194345: Triton's `%` subtracts a rounded quotient, which loses every digit."""

import torch

dividend = torch.tensor([1e10, 65504.0], device="cuda")
divisor = torch.tensor([1e-20, 6e-8], device="cuda")
torch.compile(torch.remainder)(dividend, divisor)
