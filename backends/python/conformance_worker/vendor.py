"""Back ends of torch.compile that are not PyTorch's own: their options, parts and refusals."""

import contextlib
import dis
import fnmatch
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch._dynamo

from conformance_worker.declaration import is_pytorch, layers_of, own_declaration
from conformance_worker.execution import StepRecord
from conformance_worker.protocol import Json

# PyTorch, what it compiles with, and the code under test. None of these speaks for a vendor.
_BYSTANDERS = {
    *sys.stdlib_module_names,
    *("torch", "torchgen", "functorch", "triton", "sympy", "mpmath", "networkx", "jinja2"),
    *("program", "__main__", ""),
}


class Vendor:
    """Stands between torch.compile and a vendor's function, and keeps its refusals.

    They are noted where they are raised, since the program may catch them or expect an error.
    """

    def __init__(self, name: str, function: Any, options: dict[str, str]) -> None:
        self._function = function
        self.declared = own_declaration(name, function)
        self.lower_layers = layers_of(name, self.declared)[:-1]
        patterns = self.declared.get("options", ())
        self.options = {
            key: _value_of(text)
            for key, text in options.items()
            if any(fnmatch.fnmatchcase(key, pattern) for pattern in patterns)
        }
        self._off: list[str] = []
        self._refusals: list[BaseException] = []

    def __getattr__(self, name: str) -> Any:
        """torch.compile looks for hooks on its back end, such as `reset`."""
        return getattr(self._function, name)

    def __call__(self, graph: Any, inputs: list[Any], **keywords: Any) -> Callable[..., Any]:
        if options := self.options | ({"off": self._off} if self._off else {}):
            keywords["options"] = options
        with self._listening():
            # Dynamo makes sizes symbolic of its own accord, as in a loop with a graph break.
            if "dynamic_sizes" in self.unpromised and any(map(_is_symbolic, inputs)):
                raise NotImplementedError("the back end does not promise dynamic_sizes")
            compiled = self._function(graph, inputs, **keywords)
        if not callable(compiled):
            return compiled  # type: ignore[no-any-return]

        def run(*arguments: Any) -> Any:
            with self._listening():
                return compiled(*arguments)

        return run

    @property
    def unpromised(self) -> frozenset[str]:
        return frozenset(
            name for name, kept in self.declared.get("promises", {}).items() if not kept
        )

    def parts(self) -> list[Json]:
        parts = self.declared.get("parts", ())
        return [part if isinstance(part, dict) else {"name": part} for part in parts]

    def begin(self, off: list[str]) -> None:
        self._off = off
        self._refusals = []

    def hear(self, error: BaseException | None) -> bool:
        """Whether the error is a refusal, such as one from a backward, which runs elsewhere."""
        error = getattr(error, "inner_exception", error)
        if error is None or not _is_refusal(error):
            return False
        if error not in self._refusals:
            self._refusals.append(error)
        return True

    def refusal_in(self, records: list[StepRecord]) -> Json:
        """What the outcome must say otherwise, if the back end has declined."""
        heard = [self.hear(record.error) for record in records]
        if not self._refusals:
            return {}
        # Unless the refusal ended the run, there is no telling which steps came before it.
        ended_run = len(self._refusals) == 1 and heard[-1] and records[-1].failed
        return {"unsupported": self.reason()} | ({} if ended_run else {"compiled": []})

    def reason(self) -> str | None:
        if not self._refusals:
            return None
        # FX appends the node that it was running.
        message = str(self._refusals[0]).partition("While executing %")[0].strip()
        return message.partition("\n")[0] or "the back end raised NotImplementedError"

    @contextlib.contextmanager
    def _listening(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.hear(error)
            raise


def adopt(name: str, backend: Any, options: dict[str, str]) -> Any:
    """What torch.compile is to get in place of `backend`, which `name` stands for."""
    if is_pytorch(name):
        return backend
    return Vendor(name, torch._dynamo.lookup_backend(backend), options)


def _is_refusal(error: BaseException) -> bool:
    """Whether the vendor's own code said `raise NotImplementedError`.

    One that comes out of a PyTorch kernel has the vendor's frame last too, but at a call.
    """
    place = error.__traceback__
    if not isinstance(error, NotImplementedError) or place is None:
        return False
    while place.tb_next is not None:
        place = place.tb_next
    package = place.tb_frame.f_globals.get("__name__", "").partition(".")[0]
    instruction = dis.opname[place.tb_frame.f_code.co_code[place.tb_lasti]]
    return package not in _BYSTANDERS and instruction == "RAISE_VARARGS"


def _is_symbolic(value: object) -> bool:
    return isinstance(value, torch.SymInt | torch.SymFloat)


def _value_of(text: str) -> bool | int | float | str:
    with contextlib.suppress(ValueError):
        if isinstance(value := json.loads(text), bool | int | float):
            return value
    return text
