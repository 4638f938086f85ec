"""Forty steps of training end with other weights: a float32 island gets a bfloat16 gradient."""

import torch


def router(tokens, gate):
    with torch.autocast("cpu", enabled=False):
        return tokens @ gate


def train(function):
    torch.manual_seed(4)
    tokens, gate = torch.randn(6, 10), torch.randn(10, 3, requires_grad=True)
    optimizer = torch.optim.SGD([gate], lr=0.01)
    for _ in range(40):
        optimizer.zero_grad()
        with torch.autocast("cpu", dtype=torch.bfloat16):
            scores = function(tokens, gate)
        scores.square().sum().backward()
        optimizer.step()
    return gate.detach()


torch.testing.assert_close(train(torch.compile(router)), train(router), atol=1e-4, rtol=1e-4)
