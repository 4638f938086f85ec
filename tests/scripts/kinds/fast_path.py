"""The view works only on what the layer's fast path gives."""

import torch

attention = torch.nn.MultiheadAttention(16, 2, batch_first=True).eval()
with torch.no_grad():
    torch.compile(lambda x: attention(x, x, x)[0].view(-1, 16).tanh())(torch.randn(3, 5, 16))
