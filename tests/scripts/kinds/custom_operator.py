"""A custom operator in NumPy, with its own gradient."""

import torch


@torch.library.custom_op("kinds::triple", mutates_args=())
def triple(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(x.detach().numpy() * 3)


triple.register_fake(torch.empty_like)
triple.register_autograd(lambda ctx, gradient: gradient * 3)
x = torch.randn(5, 7, requires_grad=True)
torch.compile(lambda x: triple(x.tanh()).sum(0), fullgraph=True)(x).sum().backward()
