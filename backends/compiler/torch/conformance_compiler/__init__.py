"""The embedded compiler as a back end: `torch.compile(function, backend="conformance")`."""

import functools
import importlib.metadata
from collections.abc import Callable, Mapping
from typing import Any

import torch

_REQUIRED = importlib.metadata.metadata("conformance-compiler")["Requires-Dist"]
if f"torch=={importlib.metadata.version('torch').partition('+')[0]}" != _REQUIRED.partition("+")[0]:
    raise ImportError(
        f"the back end 'conformance' is built for {_REQUIRED}, not {torch.__version__}"
    )

from conformance_compiler.pieces import Partition  # noqa: E402
from conformance_compiler.settings import OPTIONS, Settings  # noqa: E402

__all__ = ["backend", "left_to_eager"]


def backend(
    module: Any,
    inputs: list[Any],
    options: Mapping[str, object] | None = None,
    reasons: dict[str, str] | None = None,
) -> Callable[..., Any]:
    return Partition(module, Settings(options or {}, {} if reasons is None else reasons)).build()


def left_to_eager(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> dict[str, str]:
    """Compiles and calls the function. Gives the operators that ran in eager, each with why."""
    reasons: dict[str, str] = {}
    listing = functools.partial(backend, reasons=reasons)
    torch.compile(function, backend=listing)(*arguments, **keywords)
    return reasons


# What `conformance fuzz --backend dynamo:conformance` needs to know.
backend.conformance = {  # type: ignore[attr-defined]
    "options": OPTIONS,
    "shares_gradient_formulas": False,
}
