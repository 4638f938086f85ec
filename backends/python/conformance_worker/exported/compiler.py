"""What a compiler's file says of it."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.export import ExportedProgram

from conformance_worker.exported.excerpt import excerpt
from conformance_worker.exported.function import Function, Layer, dense, exporting
from conformance_worker.exported.limits import refusal_by_export
from conformance_worker.protocol import Announce, Json

CONTROL = "export"

# Gets the switches of the case and of the user, and gives what to add to the answer.
Surroundings = Callable[[Json, Announce], contextlib.AbstractContextManager[Json]]

_PROMISES = {
    **dict.fromkeys(("gradients", "input_writes", "aliases", "strides", "errors"), False),
    **dict.fromkeys(("dynamic_sizes", "state"), True),
}
_OPERATOR = re.compile(r"\b(aten|prims|higher_order)(?:\.|::)(\w+)")


class DeclinedError(Exception):
    """A layer raises this for a program that its compiler says it lacks, with the reason."""


def decomposed(program: ExportedProgram) -> Function:
    """PyTorch's own kernels run the program, in the core operators."""
    module: Function = program.run_decompositions().module()
    return module


@dataclass(frozen=True)
class Compiler:
    # Ever larger parts of it. The last is the whole, and has the back end's name. Keyword-only
    # parameters, which need a default, are the back end's options.
    layers: dict[str, Layer]
    # The distributions whose versions a report gives. The first is the compiler's own.
    packages: tuple[str, ...] = ()
    # The reason, if that exception is how it declines. It is shown each of an error's causes.
    refusal: Callable[[BaseException], str | None] = lambda error: None
    # What an error's text says, if its first lines do not.
    headline: Callable[[str], str | None] = lambda text: None
    # The reason, if it is known to be unable to hold that tensor's values.
    objection: Callable[[torch.Tensor], str | None] | None = None
    # A pattern for what differs between its errors for one bug, such as the name of a node.
    noise: str = ""
    # Whether it first has PyTorch decompose a program, so that its parts are the core operators.
    takes_core_operators: bool = False
    # Options that say which code it falls back on for that program, given those that are set.
    fallback: Callable[[ExportedProgram, Json], Json] = lambda program, options: {}
    # Those that differ from the usual, which are `dynamic_sizes` and `state` alone.
    promises: dict[str, bool] = field(default_factory=dict)
    # Other keys of its declaration, such as `dtypes`, `time_limit` and `reports`.
    declaration: Json = field(default_factory=dict)
    # Other keys of each answer, such as `single_precision`.
    answer: Json = field(default_factory=dict)
    # What a worker does round each case, such as to be faster. No reproducer has it.
    surroundings: Surroundings = lambda switches, announce: contextlib.nullcontext({})

    @property
    def name(self) -> str:
        return list(self.layers)[-1]

    @property
    def all_layers(self) -> dict[str, Layer]:
        return self.layers if self.name == CONTROL else {CONTROL: decomposed, **self.layers}

    @property
    def all_promises(self) -> dict[str, bool]:
        return _PROMISES | self.promises

    @property
    def own_options(self) -> dict[str, Any]:
        """With their defaults."""
        options: dict[str, Any] = {}
        for layer in self.layers.values():
            options |= layer.__kwdefaults__ or {}
        return options

    @property
    def options(self) -> dict[str, Any]:
        return {"dynamic": False, "strict": False} | self.own_options

    @property
    def takes_views(self) -> bool:
        """One that writes back to its inputs must get the caller's own memory."""
        return self.all_promises["input_writes"]

    def as_input(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach() if self.takes_views else dense(tensor)

    def compile(self, function: Function, layer: str | None = None, **options: Any) -> Function:
        """As torch.compile: a function or a module is compiled when it is called, for those inputs.

        It is compiled again for inputs that do not fit, and once its state has changed.
        """
        return exporting(self.all_layers[layer or self.name], self.as_input, function, **options)

    def source(self, layer: str) -> str:
        """Python that needs nothing of this project. Its `compile_function` is `compile`."""
        chosen = self.all_layers[layer]
        helpers: list[Function] = [] if self.takes_views else [dense]
        as_input = "torch.Tensor.detach" if self.takes_views else dense.__name__
        return (
            f"{excerpt(chosen, exporting, *helpers)}\n\n"
            f"compile_function = functools.partial(exporting, {chosen.__name__}, {as_input})\n"
        )

    def reason_to_decline(self, error: BaseException) -> str | None:
        """What torch.export or the compiler said, if `error` is a refusal and not a fault."""
        for cause in causes_of(error):
            if isinstance(cause, DeclinedError):
                return str(cause)
            if reason := refusal_by_export(cause) or self.refusal(cause):
                return reason
        return None


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    """The exception, and those that it was raised from."""
    while error is not None:
        yield error
        error = getattr(error, "inner_exception", None) or error.__cause__


def operators_in(text: str) -> str:
    """Those of PyTorch's that a message names, as in `aten.add, aten.mul`."""
    return ", ".join(dict.fromkeys(map(".".join, _OPERATOR.findall(text))))
