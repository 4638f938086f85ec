"""A tensor subclass that wraps others, from one call into the next."""

import torch
from torch.testing._internal.two_tensor import TwoTensor

layer = torch.compile(lambda x: (x * 2).tanh())
layer(layer(TwoTensor(torch.randn(4), torch.randn(4))))
