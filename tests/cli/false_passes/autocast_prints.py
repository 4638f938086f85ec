"""A float32 island inside an autocast region is differentiated in bfloat16."""

import torch


def router(tokens, gate):
    with torch.autocast("cpu", enabled=False):
        return tokens @ gate


def gate_gradient(function):
    torch.manual_seed(4)
    tokens, gate = torch.randn(6, 10), torch.randn(10, 3, requires_grad=True)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        scores = function(tokens, gate)
    scores.square().sum().backward()
    return gate.grad


expected = gate_gradient(router)
print("largest gap:", (gate_gradient(torch.compile(router)) - expected).abs().max().item())
