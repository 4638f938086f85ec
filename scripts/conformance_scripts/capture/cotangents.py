"""Hears what a backward pass brings to the outputs of a call."""

import functools
from typing import Any

import torch

from conformance_scripts.capture.code import Trace, Variable
from conformance_scripts.capture.surroundings import replace_tensors


def listen(trace: Trace, result: Any, outputs: list[Any], heard: dict[int, torch.Tensor]) -> Any:
    """Returns what the script is to get. `heard` is filled by the position among `outputs`."""
    operands = Trace(body=trace.body).leaves()
    used = {operand for operand in operands if isinstance(operand, Variable)}
    aliases: dict[int, torch.Tensor] = {}
    for index, output in enumerate(outputs):
        if not getattr(output, "requires_grad", False) or id(output) in aliases:
            continue
        # An output's own hook would also hear what flows back from inside the function.
        shared = output.is_leaf or trace.returns[index] in used
        alias = output.view_as(output) if shared and torch.is_grad_enabled() else output
        alias.register_hook(functools.partial(_keep, heard, index))
        aliases[id(output)] = alias
    if all(id(alias) == key for key, alias in aliases.items()):
        return result
    return replace_tensors(result, lambda tensor: aliases.get(id(tensor), tensor))


def _keep(heard: dict[int, torch.Tensor], index: int, gradient: torch.Tensor | None) -> None:
    if gradient is None:
        return
    # The strides are kept where they can be: the cotangent of a sum is an expanded number.
    expanded = 0 in gradient.stride() and gradient.numel() > 1
    heard[index] = gradient.detach() if expanded else gradient.detach().clone()
