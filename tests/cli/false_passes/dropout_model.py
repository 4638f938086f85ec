"""The embedding gradient's many zero rows outvote the loss, which dropout leaves unjudged."""

import torch

torch.manual_seed(0)
nn = torch.nn
model = nn.Sequential(
    nn.Embedding(1000, 16), nn.Dropout(0.1), nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 4)
)
torch.compile(model)(torch.randint(0, 1000, (8,))).square().mean().backward()
