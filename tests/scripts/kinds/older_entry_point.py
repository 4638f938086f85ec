"""Dynamo's own decorator, around a torch.compile that it is to inline."""

import torch._dynamo


@torch._dynamo.optimize("inductor", nopython=True)
def activate(x):
    return torch.compile(lambda y: y.tanh())(x)


activate(torch.randn(3))
