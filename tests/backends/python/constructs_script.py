"""Each construct that a script can bring, in a function of its own."""

import torch
from torch._higher_order_ops import associative_scan, scan
from torch._higher_order_ops import map as map_rows
from torch.func import grad, jacfwd, jacrev, jvp, vjp


class Gate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, slope):
        inner = x.sin()
        result = inner * x
        ctx.save_for_backward(x, inner, result, x > 0)
        ctx.slope = slope
        return result

    @staticmethod
    def backward(ctx, gradient):
        x, inner, result, mask = ctx.saved_tensors
        return gradient * (x + 2 * inner + 3 * result) * mask * ctx.slope, None


@torch.library.custom_op("constructs::cube", mutates_args=())
def cube(x: torch.Tensor, scale: float) -> torch.Tensor:
    return x * x * x * scale


@torch.library.custom_op("constructs::accumulate", mutates_args=("total",))
def accumulate(total: torch.Tensor, x: torch.Tensor) -> None:
    total.add_(x.flip(0))


cube.register_fake(lambda x, scale: torch.empty_like(x))
cube.register_autograd(
    lambda ctx, gradient: (gradient * ctx.saved_tensors[0], None),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(inputs[0]),
)


def mutating_op(x, w):
    total = w.detach().clone()
    accumulate(total, x.detach()[0])
    return total


def pulled_back(x, w):
    result, pullback = vjp(lambda v: (v * w).tanh(), w)
    return result + pullback(x[0])[0]


def settle(x, w):
    start = torch.tensor(0), x.detach()
    return torch.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y.tanh()), start)[1]


FUNCTIONS = {
    "cond": lambda x, w: torch.cond(x.sum() > 0, lambda y: y * w, lambda y: y.sin() + w, (x,)),
    "while_loop": settle,
    "scan": lambda x, w: scan(lambda c, row: (c * row, c + row), w, x, reverse=True)[1],
    "associative_scan": lambda x, w: associative_scan(
        torch.mul, x.detach(), 1, combine_mode="generic"
    ),
    "map": lambda x, w: map_rows(lambda row, v: row.cumsum(0) * v, x, w),
    "vmap": torch.vmap(grad(lambda row, v: (row @ v).tanh(), argnums=1), (0, None), out_dims=1),
    "jvp": lambda x, w: jvp(lambda v: v.exp() * w, (w,), (x[1],))[1],
    "vjp": pulled_back,
    "jacrev": lambda x, w: jacrev(lambda v: x @ v.sin())(w),
    "jacfwd": lambda x, w: jacfwd(lambda v: x @ v.cos())(w),
    "gradients": lambda x, w: torch.autograd.grad((x * w).sin().sum(), w, create_graph=True)[0],
    "autograd_function": lambda x, w: Gate.apply(x * w, 0.5),
    "custom_op": lambda x, w: cube(x + w, 2.0),
    "mutating_op": mutating_op,
}


def results(wrap):
    torch.manual_seed(0)
    x, w = torch.randn(3, 4, requires_grad=True), torch.randn(4, requires_grad=True)
    seen = []
    for function in FUNCTIONS.values():
        seen.append(result := wrap(function)(x, w))
        if result.requires_grad:
            gradients = torch.autograd.grad(result.sum(), [x, w], allow_unused=True)
            seen += [gradient for gradient in gradients if gradient is not None]
    return seen


if __name__ == "__main__":
    results(torch.compile)
