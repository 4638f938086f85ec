"""The backward pass and the optimizer inside the compiled function."""

import torch

weight = torch.randn(4, requires_grad=True)
optimizer = torch.optim.SGD([weight], 0.1, momentum=0.9)


@torch.compile
def step(x):
    (x @ weight).tanh().sum().backward()
    optimizer.step()
    optimizer.zero_grad()


for _ in range(2):
    step(torch.randn(8, 4))
