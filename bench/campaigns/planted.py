"""torch.compile back ends that are 1% off in one operator: `--backend dynamo:planted:OPERATOR`."""

from collections.abc import Callable
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func


def __getattr__(operator: str) -> Any:
    if not hasattr(torch.ops.aten, operator):
        raise AttributeError(operator)

    def spoilt(target: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            result = target(*args, **kwargs)
            is_one = isinstance(result, torch.Tensor)
            return result * 1.01 if is_one else (result[0] * 1.01, *result[1:])

        return call

    def compile_graph(graph: Any, _inputs: Any) -> Any:
        for node in graph.graph.nodes:
            if getattr(node.target, "_opname", None) == operator:
                node.target = spoilt(node.target)
        graph.recompile()
        return make_boxed_func(graph.forward)

    return aot_autograd(fw_compiler=compile_graph)
