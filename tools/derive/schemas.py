"""What an ATen overload's schema says: its row's name, and how each of its arguments may vary."""

import keyword
import re
from typing import Any

import torch

Overload = Any

# A program is on one device, and dense.
PLACEMENT = {"device", "layout", "pin_memory", "non_blocking", "generator"}
# These trust their caller, and read or write out of bounds when an argument is changed.
_UNCHECKED = re.compile(r"^_|^native_|backward|unsafe|strided|resize|sampler|^(lstm|gru|rnn)")
_AXIS = re.compile(r"(.*_)?(dim|axis|axe|dimension)[012s]?(_self|_other)?|source|destination")
_CHOICE = re.compile(r"(.*_)?mode|reduction|ord|eps|momentum|blank|memory_format")
_SETTLED = re.compile(r"cudnn.*|sparse.*|implicit|unsafe|out_dtype|output_size|assume_unique")


# Values that no sample may have, and that a schema does not list.
USUAL_CHOICES: dict[str, list[Any]] = {
    "memory_format": [torch.contiguous_format, torch.preserve_format, torch.channels_last],
    "eps": [1e-6, 1e-3],
    "p": [1, 2],
}


class Unusable(Exception):
    """A sample cannot become part of a program. The message says why."""


def aten_name(op: Overload) -> str:
    return str(op._schema.name).removeprefix("aten::")


def program_name(op: Overload) -> str:
    return re.sub(r"^(linalg|special|fft)_", r"\1.", aten_name(op))


def overloads_of(name: str) -> list[Overload]:
    """Those that Python's functions reach: neither TorchScript's built-ins nor generated ones."""
    packet = getattr(torch.ops.aten, name, None)
    found = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
    return [
        op
        for op in found
        if torch._C._dispatch_has_kernel(op.name()) and torch.Tag.generated not in op.tags
    ]


def plain_form(op: Overload) -> Overload:
    """`add` for `add_`. An operator that is only in place, such as `uniform_`, is its own."""

    def shape(other: Overload) -> list[tuple[str, str]]:
        return [(item.name, str(item.type)) for item in other._schema.arguments]

    name = aten_name(op)
    others = overloads_of(name[:-1]) if name.endswith("_") and name != "copy_" else []
    return next((other for other in others if shape(other) == shape(op)), op)


def row_name(op: Overload) -> str:
    return program_name(plain_form(op))


def parameters(op: Overload) -> list[Any]:
    return [item for item in op._schema.arguments if item.name not in PLACEMENT]


def positional_count(op: Overload) -> int:
    """The rest are written as keywords, which `from` cannot be."""
    places = [
        place + 1
        for place, item in enumerate(parameters(op))
        if not item.kwarg_only and (not item.has_default_value() or keyword.iskeyword(item.name))
    ]
    return max(places, default=0)


def is_unchecked(op: Overload) -> bool:
    return bool(_UNCHECKED.search(aten_name(op)))


def is_uninitialised(op: Overload) -> bool:
    return "empty" in aten_name(op).split("_")


def returns_list(op: Overload) -> bool:
    return [str(item.type) for item in op._schema.returns] == ["List[Tensor]"]


def role_of(op: Overload, parameter: Any) -> str:
    """A `Role` of generators/samples/samples.h."""
    name, kind = parameter.name, re.sub(r"Optional|List|[][]", "", str(parameter.real_type))
    is_order = name == "p" and not {torch.Tag.nondeterministic_seeded} & set(op.tags)
    if is_unchecked(op) or _SETTLED.fullmatch(name):
        return "fixed"
    if kind == "str" or is_order or _CHOICE.fullmatch(name):
        return "choice"
    if kind in ("int", "SymInt"):
        return "axis" if _AXIS.fullmatch(name) else "count"
    # These numbers decide how much memory is taken.
    if kind == "number" and "range" in aten_name(op):
        return "fixed"
    roles = {"bool": "flag", "float": "real", "number": "number", "ScalarType": "dtype"}
    return roles.get(kind, "operand" if kind == "Tensor" else "fixed")


def bindings(name: str) -> dict[str, Any]:
    """The functions by module, and the method as "", that are generated from the schema."""
    module, _, last = name.rpartition(".")
    modules = {"torch.nn.functional": torch.nn.functional, "torch": torch, "": torch.Tensor}
    if module:
        modules = {f"torch.{module}": getattr(torch, module)}
    elif hasattr(torch.Tensor, last):
        del modules["torch.nn.functional"]
    found = {path: getattr(owner, last, None) for path, owner in modules.items()}
    generated = ("builtin_function_or_method", "method_descriptor")
    return {path: item for path, item in found.items() if type(item).__name__ in generated}
