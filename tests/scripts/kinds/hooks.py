"""Hooks of the script's own, which finds no others on a copy of its compiled model."""

import copy

import torch
from torch import nn

seen = {}
model = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
model[1].register_forward_hook(lambda module, inputs, output: seen.update(last=output.detach()))
average = copy.deepcopy(torch.compile(model))
average(torch.randn(3, 4)).sum().backward()
if any(parameter._backward_hooks for parameter in average.parameters()) or len(average) != 2:
    raise ValueError("the script has been changed")
