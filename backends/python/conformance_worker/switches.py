"""torch.compile's arguments and configuration switches, by their `--option` names."""

import contextlib
import importlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import torch

from conformance_worker.protocol import UsageError

Value = bool | int | float


def _flag(text: str) -> bool:
    if text not in ("true", "false"):
        raise ValueError("true or false")
    return text == "true"


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ValueError("a whole number")
    return int(text)


def _share(text: str) -> float:
    value = math.nan
    with contextlib.suppress(ValueError):
        value = float(text)
    if not 0 <= value <= 1:
        raise ValueError("a number from 0 to 1")
    return value


@dataclass(frozen=True)
class Switch:
    # The module that has the switch as an attribute, or empty for an argument of torch.compile.
    config: str
    parse: Callable[[str], Value]


_DYNAMO = "torch._dynamo.config"
_AUTOGRAD = "torch._functorch.config"
_INDUCTOR = "torch._inductor.config"

# option_names.h has the same list, and a test holds the two together.
SWITCHES = {
    "dynamic": Switch("", _flag),
    "fullgraph": Switch("", _flag),
    "capture_dynamic_output_shape_ops": Switch(_DYNAMO, _flag),
    "capture_scalar_outputs": Switch(_DYNAMO, _flag),
    "specialize_float": Switch(_DYNAMO, _flag),
    "activation_memory_budget": Switch(_AUTOGRAD, _share),
    "enable_complex_wrapper": Switch(_AUTOGRAD, _flag),
    "view_replay_for_aliased_outputs": Switch(_AUTOGRAD, _flag),
    "cpp.enable_tiling_heuristics": Switch(_INDUCTOR, _flag),
    "cpp.min_chunk_size": Switch(_INDUCTOR, _count),
    "cpp.simdlen": Switch(_INDUCTOR, _count),
    "cpp_wrapper": Switch(_INDUCTOR, _flag),
    "freezing": Switch(_INDUCTOR, _flag),
    "inplace_buffers": Switch(_INDUCTOR, _flag),
    "max_fusion_size": Switch(_INDUCTOR, _count),
    "pattern_matcher": Switch(_INDUCTOR, _flag),
    "unroll_reductions_threshold": Switch(_INDUCTOR, _count),
}


def parse_options(options: Mapping[str, str]) -> dict[str, Value]:
    """The user's options. One that cannot take effect is an error."""
    values = {}
    for name, text in options.items():
        if name not in SWITCHES:
            raise UsageError(f"torch.compile has no option '{name}'")
        if not _exists(name):
            raise UsageError(f"PyTorch {torch.__version__} has no option '{name}'")
        values[name] = parse_value(name, text)
    return values


def parse_switches(switches: Mapping[str, str]) -> dict[str, Value]:
    """A program's switches, less those meant for other back ends and releases."""
    return {
        name: parse_value(name, text)
        for name, text in switches.items()
        if name in SWITCHES and _exists(name)
    }


def parse_value(name: str, text: str) -> Value:
    try:
        return SWITCHES[name].parse(text)
    except ValueError as expected:
        raise UsageError(f"option '{name}' must be {expected}, not '{text}'") from None


def compile_arguments(values: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if not SWITCHES[name].config}


@contextlib.contextmanager
def configured(values: Mapping[str, Value]) -> Iterator[None]:
    """Sets PyTorch's configuration, and restores it afterwards."""
    with contextlib.ExitStack() as restore:
        for name, value in values.items():
            if SWITCHES[name].config:
                owner, attribute = _locate(name)
                restore.callback(setattr, owner, attribute, getattr(owner, attribute))
                setattr(owner, attribute, value)
        yield


def _locate(name: str) -> tuple[object, str]:
    config = importlib.import_module(SWITCHES[name].config)
    group, _, attribute = name.rpartition(".")
    return (getattr(config, group) if group else config), attribute


def _exists(name: str) -> bool:
    return not SWITCHES[name].config or hasattr(*_locate(name))
