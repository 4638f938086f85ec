"""A straight-through estimator."""

import torch


class Quantise(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return (x * 8).round().tanh()

    @staticmethod
    def backward(ctx, gradient):
        return gradient


torch.compile(lambda x: Quantise.apply(x) + x)(torch.randn(9, requires_grad=True)).sum().backward()
