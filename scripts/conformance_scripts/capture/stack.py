"""What Python's stack says about the operator that is running."""

import contextlib
import dis
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from conformance_scripts.capture.code import Origin

# PyTorch's functions that speak to the compiler.
_REQUESTS = {
    *("graph_break", "is_compiling", "is_dynamo_compiling"),
    *("_check", "_check_is_size", "mark_static", "sdpa_kernel"),
}
_CHECKPOINTS = "torch.utils.checkpoint"
# The functions of that module that lead to the user's.
_LEADING = {
    *("__call__", "forward", "checkpoint", "checkpoint_sequential"),
    *("_checkpoint_impl", "_checkpoint_without_reentrant"),
}
_OPERATOR_OPCODES = ("BINARY_", "INPLACE_", "UNARY_", "COMPARE_")


@dataclass
class Site:
    origin: Origin
    # The frame of the outermost `checkpoint` that is running inside the compiled call.
    checkpoint: FrameType | None = None
    # Whether it is the checkpoint's own work, and not that of its function.
    is_bookkeeping: bool = False
    # Whether `torch.compiler.disable` covers it.
    is_disabled: bool = False


def caller() -> FrameType:
    """The innermost frame that is not the recorder's, nor PyTorch's way to the recorder."""
    passages = ("torch._tensor", "torch.overrides", "torch.utils._device")
    return next(frame for frame in _frames(None) if _module_of(frame) not in passages)


def is_at_operator(frame: FrameType) -> bool:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(_OPERATOR_OPCODES)


def site_within(call: FrameType, layers: dict[int, str]) -> Site:
    """`layers` has the path of each module, by its id."""
    frames = list(_frames(call))
    running = (id(f.f_locals.get("self")) for f in frames if f.f_code.co_name == "_call_impl")
    layer = next((layers[module] for module in running if module in layers), "")
    # A compiled layer of PyTorch's own has no line but that of its call.
    source = next((f for f in _frames(None) if _package_of(f) != "torch"), call)
    site = Site(Origin(layer, source.f_code.co_filename, source.f_lineno))
    for inner, frame in zip([None, *frames], frames, strict=False):
        if _module_of(frame) == _CHECKPOINTS:
            site.is_bookkeeping |= frame.f_code.co_name not in _LEADING
            site.checkpoint = frame if frame.f_code.co_name == "checkpoint" else site.checkpoint
        elif _module_of(frame) == "torch._dynamo.eval_frame" and inner is not None:
            site.is_disabled |= _package_of(inner) != "torch"
    return site


@contextlib.contextmanager
def watching(on_request: Callable[[str], None]) -> Iterator[None]:
    """Hears of the script's `_REQUESTS`, however it imports them, and without loading Dynamo."""

    def on_call(frame: FrameType, _event: str, _argument: Any) -> None:
        name = frame.f_code.co_name
        if name in _REQUESTS and _package_of(frame) == "torch":
            callers = (
                f for f in _frames(None) if f is not frame and _package_of(f) != "contextlib"
            )
            if _package_of(next(callers)) != "torch":
                on_request(name)

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _package_of(frame: FrameType) -> str:
    return _module_of(frame).partition(".")[0]


def _frames(end: FrameType | None) -> Iterator[FrameType]:
    """From the innermost outwards, less the recorder's own."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not end:
        if _package_of(frame) != "conformance_scripts":
            yield frame
        frame = frame.f_back
