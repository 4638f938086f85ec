"""A loop and a branch on data."""

import torch


def settle(x):
    _, x = torch.while_loop(
        lambda i, x: i < 3, lambda i, x: (i + 1, x.tanh()), (torch.tensor(0), x)
    )
    return torch.cond(x.sum() > 0, torch.exp, torch.sin, (x,))


torch.compile(settle)(torch.randn(9))
