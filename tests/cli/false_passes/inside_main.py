"""A submodule overridden through the instance dictionary is not noticed by the compiled model."""

import torch
import torch._dynamo
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.activation = nn.Tanh()

    def forward(self, logits):
        return self.activation(logits)


def main():
    head, logits = Head(), torch.linspace(-2, 2, 5)
    fast = torch.compile(head)
    fast(logits)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == 1, "nothing was compiled"
    vars(head)["activation"] = nn.ReLU()
    torch.testing.assert_close(fast(logits), head(logits))


if __name__ == "__main__":
    main()
