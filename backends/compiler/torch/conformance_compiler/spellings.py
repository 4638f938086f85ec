"""From a call of one of PyTorch's built-in functions to the operator that it means."""

from dataclasses import dataclass
from typing import Any

import conformance_native as native
import torch


class NotLoweredError(Exception):
    """The message says why eager has to run it."""


@dataclass
class Call:
    op: str
    arguments: list[Any]
    keywords: dict[str, Any]

    @property
    def name(self) -> str:
        return self.op.split(".")[1]


_OPERATORS = {
    **{name: name for name in ("add", "sub", "mul", "div", "pow", "matmul", "neg", "abs")},
    **{name: name for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{name: f"bitwise_{name}" for name in ("and", "or", "xor")},
    "truediv": "div",
    "mod": "remainder",
    "invert": "bitwise_not",
}
_RENAMED = {
    **{f"__{word}__": name for word, name in _OPERATORS.items()},
    **{f"__i{word}__": f"{name}_" for word, name in _OPERATORS.items()},
    "__radd__": "add",
    "__rmul__": "mul",
    "T": "numpy_T",
    "H": "matrix_H",
}
_CASTS = {
    "float": torch.float32,
    "double": torch.float64,
    "half": torch.float16,
    "bfloat16": torch.bfloat16,
    "cfloat": torch.complex64,
    "cdouble": torch.complex128,
    "long": torch.int64,
    "int": torch.int32,
    "bool": torch.bool,
}
# Where the list of integers starts that Python lets a caller write without its brackets.
_LISTS = {
    **dict.fromkeys(("view", "reshape", "expand", "permute", "repeat", "flip", "tile"), 1),
    **dict.fromkeys(("broadcast_to", "new_zeros", "new_ones"), 1),
    **dict.fromkeys(("zeros", "ones"), 0),
}
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_IDLE_KEYWORDS = {
    "layout": torch.strided,
    "requires_grad": False,
    "pin_memory": False,
    "enable_gqa": False,
}
_STFT = ("normalized", "onesided", "return_complex", "align_to_window")


def name_of(function: Any) -> str:
    if isinstance(function, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return str(function)
    name: str = getattr(function, "__name__", type(function).__name__)
    return str(function.__self__.__name__) if name == "__get__" else name


def call_of(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
    name = name_of(function)
    call = Call(
        name if "." in name else f"aten.{_RENAMED.get(name, name)}",
        list(arguments),
        {_NUMPY_KEYWORDS.get(key, key): value for key, value in keywords.items()},
    )
    if "input" in call.keywords:
        call.arguments.insert(0, call.keywords.pop("input"))
    if name in ("to", "type", *_CASTS):
        _spell_cast(call)
    elif function is torch.Tensor.where:
        call.arguments.insert(1, call.arguments.pop(0))
    elif name == "stft":
        call.keywords |= dict(zip(_STFT, call.arguments[5:], strict=False))
        del call.arguments[5:]
    elif name in _LISTS and len(call.arguments) > _LISTS[name] + 1:
        call.arguments[_LISTS[name] :] = [call.arguments[_LISTS[name] :]]
    _drop_idle_arguments(call)
    is_known = native.has_lowering(call.name) or native.has_lowering(call.name.removesuffix("_"))
    if not call.op.startswith("aten.") or not is_known:
        raise NotLoweredError("it has no lowering")
    reinterprets = call.name == "view" and any(
        isinstance(each, torch.dtype) for each in [*call.arguments, *call.keywords.values()]
    )
    if reinterprets or call.name.startswith("as_strided") or "out" in call.keywords:
        raise NotLoweredError("it depends on a tensor's storage")
    return call


def _spell_cast(call: Call) -> None:
    self, *rest = call.arguments
    rest += [call.keywords.pop(key) for key in ("dtype", "device") if key in call.keywords]
    dtype = _CASTS.get(call.name, self.dtype)
    for each in rest:
        if isinstance(each, torch.Tensor | torch.dtype):
            dtype = getattr(each, "dtype", each)
        elif not isinstance(each, str | torch.device | None):
            raise NotLoweredError("it does more than change the dtype")
    call.op, call.arguments = "aten.to", [self, dtype]


def _drop_idle_arguments(call: Call) -> None:
    """A device goes too, as a node's tensors are all required to be on one."""
    call.keywords = {
        key: value
        for key, value in call.keywords.items()
        if value is not None and key != "device" and _IDLE_KEYWORDS.get(key) is not value
    }
    while call.arguments and call.arguments[-1] is None:
        call.arguments.pop()
