"""What torch.compile is to its back ends, for those that take an ExportedProgram.

Reproducers quote this file.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

Function = Callable[..., Any]
# Compiles an ExportedProgram. What that gives takes its inputs, and returns its outputs in order.
Layer = Callable[..., Function]

NUMBER_DTYPES = {
    (bool, torch.SymBool): torch.bool,
    (int, torch.SymInt): torch.int64,
    (float, torch.SymFloat): torch.float64,
    (complex,): torch.complex128,
}


def boxed(result: Any) -> Any:
    """A result that is no tensor, such as a size, leaves the program as one."""
    if isinstance(result, torch.Tensor):
        return result
    dtypes = [dtype for kinds, dtype in NUMBER_DTYPES.items() if isinstance(result, kinds)]
    if not dtypes and result is not None:
        raise TypeError(f"an exported program cannot return a {type(result).__name__}")
    return {"boxed": [] if result is None else [torch.scalar_tensor(result, dtype=dtypes[0])]}


def unboxed(results: Any) -> Any:
    def is_box(node: Any) -> bool:
        return isinstance(node, dict) and "boxed" in node

    def unbox(box: Any) -> Any:
        return box["boxed"][0].item() if box["boxed"] else None

    return pytree.tree_map_only(is_box, unbox, results, is_leaf=is_box)


def export_call(function: Function, call: Any, dynamic: bool, strict: bool) -> ExportedProgram:
    """The tensors among the call's arguments are the inputs, and the rest become constants."""
    leaves, structure = pytree.tree_flatten(call)
    inputs = tuple(filter(torch.is_tensor, leaves))
    constants = {at: leaf for at, leaf in enumerate(leaves) if not torch.is_tensor(leaf)}

    class Call(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *tensors: torch.Tensor) -> Any:
            values = list(tensors)
            for at, constant in constants.items():
                values.insert(at, constant)
            arguments, keywords = pytree.tree_unflatten(values, structure)
            return pytree.tree_map(boxed, self.function(*arguments, **keywords))

    module = Call().eval()
    module.function, module.owner = function, getattr(function, "__self__", None)
    sizes = (tuple([torch.export.Dim.AUTO] * tensor.dim() for tensor in inputs),)
    return torch.export.export(
        module, inputs, dynamic_shapes=sizes if dynamic and inputs else None, strict=strict
    )


def dense(tensor: torch.Tensor) -> torch.Tensor:
    """Its values in row-major order, as a runtime without PyTorch's views takes them."""
    return torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor.detach())


def assumptions(argument: Any, dynamic: bool) -> Any:
    """What a program takes for granted of an argument, and does not check."""
    if not torch.is_tensor(argument):
        return argument
    layout = argument.shape, argument.stride()
    if dynamic and argument.is_contiguous():
        layout = [min(size, 2) for size in argument.shape], None
    return argument.dtype, layout, argument.storage_offset(), argument.is_conj(), argument.is_neg()


def state_of(function: Function) -> list[Any]:
    """The numbers and tensors that it can read without being passed them, as they are now."""
    values = list(getattr(function, "__globals__", {}).values())
    if isinstance(owner := getattr(function, "__self__", function), torch.nn.Module):
        holders = type(owner), *owner.modules()
        values += [value for holder in holders for value in vars(holder).values()]
        values += [*owner.parameters(), *owner.buffers()]
    numbers = [value for value in values if isinstance(value, int | float | complex)]
    tensors = filter(torch.is_tensor, values)
    return [*numbers, *((id(each), each.is_inference() or each._version) for each in tensors)]


def holds(guards: Function, inputs: list[torch.Tensor]) -> bool:
    try:
        guards(*inputs)
    except AssertionError:
        return False
    return True


def exporting(
    layer: Layer,
    as_input: Callable[[torch.Tensor], torch.Tensor],
    function: Function,
    dynamic: bool = False,
    strict: bool = False,
    **options: Any,
) -> Function:
    """Exports and compiles `function` for each call that fits no earlier one."""
    own = {key: value for key, value in options.items() if key in (layer.__kwdefaults__ or {})}
    compile_program = functools.partial(layer, **own)
    variants: dict[str, Any] = {}

    def compiled(*arguments: Any, **keywords: Any) -> Any:
        call = pytree.tree_map_only(torch.Tensor, as_input, (arguments, keywords))
        inputs = list(filter(torch.is_tensor, pytree.tree_leaves(call)))
        assumed = pytree.tree_map(lambda argument: assumptions(argument, dynamic), call)
        key = repr((assumed, state_of(function), torch.is_grad_enabled()))
        if key not in variants or not holds(variants[key][0], inputs):
            with torch.random.fork_rng(devices=[]):
                program = export_call(function, call, dynamic, strict)
                guards = program.module()._guards_fn if dynamic and inputs else lambda *_: None
                variants[key] = guards, program.call_spec.out_spec, compile_program(program)
        _, structure, run = variants[key]
        return unboxed(pytree.tree_unflatten(pytree.tree_leaves(run(*inputs)), structure))

    return compiled
