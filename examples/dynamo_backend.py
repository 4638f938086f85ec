"""A whole back end for torch.compile: a forward-only compiler of real tensors, with one rewrite.

    PYTHONPATH=examples conformance fuzz --backend dynamo:dynamo_backend:backend

`--option fast_sin=true` gives the rewrite a bug to find. docs/backends.md explains the declaration.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

aten = torch.ops.aten

OPERATORS = [
    *(aten.add, aten.sub, aten.rsub, aten.mul, aten.div, aten.reciprocal, aten.neg, aten.abs),
    *(aten.sin, aten.cos, aten.exp, aten.tanh, aten.sigmoid, aten.relu, aten.sum, aten.mm),
]
DTYPES = [torch.float32, torch.float64]


def backend(
    module: Any, inputs: list[Any], options: dict[str, Any] | None = None
) -> Callable[..., Any]:
    options = options or {}
    if any(not isinstance(each, torch.Tensor) or each.dtype not in DTYPES for each in inputs):
        raise NotImplementedError("an input is no real tensor")
    if any(each.requires_grad for each in inputs):
        raise NotImplementedError("an input requires a gradient")
    if any(isinstance(node.kwargs.get("alpha"), torch.fx.Node) for node in module.graph.nodes):
        raise NotImplementedError("alpha is a tensor")
    functional = torch.func.functionalize(module)
    graph = make_fx(functional)(*(each.detach().clone() for each in inputs))
    for node in graph.graph.nodes:
        if node.op != "call_function":
            continue
        if getattr(node.target, "overloadpacket", None) not in OPERATORS:
            raise NotImplementedError(f"there is no kernel for {node.target}")
        if node.target is aten.sin.default and "expand_sin" not in options.get("off", ()):
            node.target = short_series if options.get("fast_sin") else aten.sin.default
    graph.recompile()
    run: Callable[..., Any] = graph.forward
    return run


def short_series(x: Any) -> Any:
    return x - x**3 / 6


backend.conformance = {  # type: ignore[attr-defined]
    "operators": OPERATORS,
    "dtypes": DTYPES,
    "promises": {"gradients": False, "input_writes": False, "dynamic_sizes": False},
    "options": ["fast_sin"],
    "parts": ["expand_sin"],
    "environment": {"example compiler": "1.0"},
}
