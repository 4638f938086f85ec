"""The modes, checkpoint and origin that each statement of a call is given."""

from types import FrameType
from typing import Any, NamedTuple

import torch
import torch.utils.checkpoint

from conformance_scripts.capture.code import (
    Modes,
    Origin,
    Statement,
    Trace,
    UncapturableError,
    tensors_in,
)
from conformance_scripts.capture.limits import Guard
from conformance_scripts.capture.stack import Site, site_within


class Place(NamedTuple):
    modes: Modes
    checkpoint: int = 0
    origin: Origin = Origin()


class Context:
    """`call` is the frame that calls the compiled function. `layers` has modules' paths by id."""

    def __init__(self, call: FrameType, layers: dict[int, str], guard: Guard) -> None:
        self.caller_modes = Modes(_autocast(), torch.is_inference_mode_enabled())
        self._call = call
        self._layers = layers
        self._guard = guard
        self._grad_enabled = torch.is_grad_enabled()
        self._checkpoints: list[FrameType | None] = [None]
        # The checkpoint that made each storage.
        self._makers: dict[int, int] = {}
        self._dropped: set[int] = set()

    def place(self) -> Place | None:
        """Of the operator that is running, unless that is a checkpoint's own business."""
        site = site_within(self._call, self._layers)
        if site.is_bookkeeping:
            return None
        if site.is_disabled:
            self._guard.depart("the program compiles code that the script keeps from the compiler")
        return Place(self._modes(), self._checkpoint(site), site.origin)

    def take_effects(self, statement: Statement, operands: list[torch.Tensor], result: Any) -> None:
        """A checkpoint runs twice, which is as good as once only if it keeps to its own tensors."""
        checkpoint = statement.checkpoint
        for tensor in operands:
            self._makers.setdefault(_memory(tensor), 0)
        makers = {self._makers.setdefault(_memory(item), checkpoint) for item in tensors_in(result)}
        if checkpoint and statement.writes and makers != {checkpoint}:
            self._dropped.add(checkpoint)
            self._guard.note("the program goes without a checkpoint that writes to outer tensors")

    def drop_checkpoints(self, trace: Trace) -> None:
        for statement in trace.body:
            if statement.checkpoint in self._dropped:
                statement.checkpoint = 0

    def _modes(self) -> Modes:
        inference = torch.is_inference_mode_enabled()
        if self.caller_modes.inference and not inference:
            raise UncapturableError("a program's function cannot leave inference mode")
        grad = torch.is_grad_enabled()
        # Inference mode turns off both kinds of gradient. So does a Function, to supply its own.
        is_callers = grad == self._grad_enabled or not torch._C._is_fwd_grad_enabled()
        return Modes(_autocast(), inference, None if is_callers else grad)

    def _checkpoint(self, site: Site) -> int:
        if site.checkpoint not in self._checkpoints:
            self._checkpoints.append(site.checkpoint)
            options = site.checkpoint.f_locals if site.checkpoint else {}
            if options.get("context_fn") is not getattr(
                torch.utils.checkpoint, "noop_context_fn", None
            ):
                self._guard.note("the program's checkpoint goes without its context_fn")
            if options.get("use_reentrant") is not False:
                self._guard.note("the program's checkpoint is not reentrant")
        return self._checkpoints.index(site.checkpoint)


def _autocast() -> torch.dtype | None:
    """Of the GPU or the CPU, as a program's is that of the device that it runs on."""
    if torch.is_autocast_enabled():
        return torch.get_autocast_gpu_dtype()
    return torch.get_autocast_cpu_dtype() if torch.is_autocast_cpu_enabled() else None


def _memory(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata) if tensor.layout == torch.strided else id(tensor)
