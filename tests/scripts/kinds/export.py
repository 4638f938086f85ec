"""torch.export alone, of a module that counts its calls."""

import torch
from torch import nn

model = nn.Sequential(nn.BatchNorm1d(4), nn.Tanh())
torch.export.export(model, (torch.randn(3, 4),)).module()(torch.randn(3, 4))
if model[0].num_batches_tracked != 1:
    raise ValueError("the script has been changed")
