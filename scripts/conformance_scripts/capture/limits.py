"""What no program can hold, and how the recorder gives up."""

import contextlib
from collections.abc import Iterator
from typing import NoReturn

import torch

from conformance_scripts.capture.code import UncapturableError
from conformance_scripts.capture.spelling import Call
from conformance_scripts.script import Script

_AUTOGRAD_CONTROL = {"backward", "grad", "register_hook", "retain_grad", "requires_grad_"}
_READS_DATA = {
    *("__bool__", "__int__", "__float__", "__complex__", "__index__", "__array__", "__contains__"),
    *("tolist", "numpy", "equal", "allclose", "is_nonzero"),
}


class Stop(BaseException):
    """Ends the script, past its own handlers, once there is no more to record."""


class Guard:
    """Keeps the notes, the shortfall and the refusal, each with the script's line."""

    def __init__(self, script: Script) -> None:
        self.refusal: str | None = None
        # Why the program is less than the script, so that it cannot pass for it.
        self.shortfall: str | None = None
        # Whether the program has code that the script does not give the compiler.
        self.departs = False
        self._script = script

    def note(self, text: str) -> None:
        note = f"{self._script.here()}: {text}"
        if note not in self._script.notes:
            self._script.notes.append(note)

    def depart(self, text: str) -> None:
        self.departs = True
        self.note(text)

    def fall_short(self, cause: str) -> None:
        self.shortfall = self.shortfall or f"{self._script.here()}: {cause}"

    def refuse(self, cause: str, place: str | None = None) -> NoReturn:
        self.refusal = self.refusal or f"{place or self._script.here()}: {cause}"
        raise Stop

    @contextlib.contextmanager
    def own_work(self) -> Iterator[None]:
        """No error from within reaches the script, which would take it for eager's."""
        if self.refusal is not None:
            raise Stop
        try:
            yield
        except UncapturableError as error:
            self.refuse(str(error))
        except Exception as error:
            cause = self._script.ending(error).cause
            self.refuse(f"the recorder failed, through no fault of the script: {cause}")


def expect_capturable(call: Call) -> None:
    is_query = getattr(call.function, "__name__", "") == "__get__"
    if (call.name in _AUTOGRAD_CONTROL and not is_query) or call.kwargs.get("requires_grad"):
        raise UncapturableError(f"a program's function cannot use autograd's {call.name}")
    if getattr(call.function, "__name__", "") == "__set__":
        raise UncapturableError("a program cannot set an attribute of a tensor")
    if type(call.function).__module__.startswith("torch._higher_order_ops"):
        raise UncapturableError(f"a program cannot hold the higher-order operator {call.name}")
    expect_no_transform()


def expect_no_transform() -> None:
    if torch._C._are_functorch_transforms_active():
        raise UncapturableError("a program cannot hold the transforms of torch.func, such as vmap")
    if torch.autograd.forward_ad._current_level >= 0:
        raise UncapturableError("a program cannot hold forward-mode differentiation")


def expect_aten(call: Call) -> bool:
    """For a call that reaches the dispatcher. Returns whether it has a result or an effect."""
    if str(call.function).startswith(("profiler.", "prim.")):
        return False
    if not str(call.function).startswith("aten."):
        raise UncapturableError(f"a program cannot hold the operator {call.function}")
    schema = call.function._schema
    gives_tensor = any("Tensor" in str(item.type) for item in schema.returns)
    return bool(gives_tensor or schema.is_mutable or call.name.startswith("_assert"))


def reads_data(call: Call) -> bool:
    return call.name in _READS_DATA
