"""torch.compile's arguments and configuration switches, by their `--option` names."""

import contextlib
import importlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import TypeVar

import torch

from conformance_worker import toolchain
from conformance_worker.protocol import UnavailableError, UsageError

# Some settings are tables, whose keys name the passes that are on.
Table = dict[str, dict[str, object]]
Value = bool | int | float | str | Table
_Any = TypeVar("_Any")
_TABLE = re.compile(r'\{ *("\w+" *: *\{\} *(, *(?=")|(?=\})))*\}', re.ASCII)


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


def _device(text: str) -> str:
    if text not in ("cpu", "cuda"):
        raise ValueError("cpu or cuda")
    if text == "cuda" and not torch.cuda.is_available():
        raise UnavailableError(f"PyTorch {torch.__version__} has no GPU here")
    return text


def _threads(text: str) -> int:
    if not 1 <= _count(text) <= 1024:
        raise ValueError("a whole number from 1 to 1024")
    return int(text)


def _mode(text: str) -> str:
    modes = ("default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
    if text not in modes:
        raise ValueError(f"one of {', '.join(modes)}")
    return text


def _table(text: str) -> Table:
    if not _TABLE.fullmatch(text):
        raise ValueError('a table of names, such as {"one": {}, "other": {}}')
    table: Table = json.loads(text)
    return table


def _anything(text: str) -> Value:
    for parse in (_flag, int, float):
        with contextlib.suppress(ValueError):
            return parse(text)
    return text


@dataclass(frozen=True)
class Switch:
    # The module that has the switch as an attribute, or empty for an argument of torch.compile.
    config: str
    parse: Callable[[str], Value]


# For a switch that is the state of the process, and no setting.
_PROCESS = "torch"
_DYNAMO = "torch._dynamo.config"
_AUTOGRAD = "torch._functorch.config"
_INDUCTOR = "torch._inductor.config"
CONFIGS = (_DYNAMO, _AUTOGRAD, _INDUCTOR)

SWITCHES = {
    "dynamic": Switch("", _flag),
    "fullgraph": Switch("", _flag),
    "mode": Switch("", _mode),
    "device": Switch(_PROCESS, _device),
    "threads": Switch(_PROCESS, _threads),
    "capture_dynamic_output_shape_ops": Switch(_DYNAMO, _flag),
    "capture_scalar_outputs": Switch(_DYNAMO, _flag),
    "specialize_float": Switch(_DYNAMO, _flag),
    "trace_autograd_ops": Switch(_DYNAMO, _flag),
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


def _switch(name: str) -> Switch | None:
    """Any other setting is a switch too, by its full name."""
    for config in CONFIGS:
        if name.startswith(f"{config}."):
            return Switch(config, _anything)
    return SWITCHES.get(name)


def for_backend(switches: Mapping[str, _Any], backend: object) -> dict[str, _Any]:
    """torch.compile would pass `mode` on to another back end, which may have its own or none."""
    return {name: it for name, it in switches.items() if name != "mode" or backend == "inductor"}


def option_patterns(backend: object) -> list[str]:
    names = for_backend(SWITCHES, backend)
    return [*names, toolchain.OPTION, *(f"{config}.*" for config in CONFIGS)]


def setting_names(backend: object) -> dict[str, str]:
    """The full name behind each short one, or nothing for an argument of torch.compile."""
    return {
        name: f"{switch.config}.{name}" if switch.config else ""
        for name, switch in for_backend(SWITCHES, backend).items()
        if switch.config != _PROCESS
    }


def print_settings(settings: Mapping[str, object]) -> dict[str, str]:
    """Settings by their full names, as a program's switches, less those that no switch can be."""
    short_names = {f"{switch.config}.{name}": name for name, switch in SWITCHES.items()}
    return {
        short_names.get(path, path): json.dumps(it) if isinstance(it, bool | dict) else str(it)
        for path, it in settings.items()
        if is_value(it)
    }


def is_value(value: object) -> bool:
    if isinstance(value, dict):
        return bool(_TABLE.fullmatch(json.dumps(value, default=repr, skipkeys=True)))
    return isinstance(value, bool | int | float | str)


def parse_options(options: Mapping[str, str]) -> dict[str, Value]:
    """The user's options, less another back end's. One that cannot take effect is an error."""
    values = {}
    for name, text in options.items():
        if _switch(name) is None:
            continue
        if not _exists(name):
            raise UsageError(f"PyTorch {torch.__version__} has no option '{name}'")
        values[name] = parse_value(name, text)
    return values


def parse_switches(switches: Mapping[str, str]) -> dict[str, Value]:
    """A program's switches, less those meant for other back ends and releases, and the device."""
    return {
        name: parse_value(name, text)
        for name, text in switches.items()
        if _switch(name) and _exists(name) and name != "device"
    }


def parse_value(name: str, text: str) -> Value:
    try:
        return SWITCHES[name].parse(text) if name in SWITCHES else _like_current(name, text)
    except ValueError as expected:
        raise UsageError(f"option '{name}' must be {expected}, not '{text}'") from None


def _like_current(name: str, text: str) -> Value:
    """PyTorch takes any value for a setting, and the word `no` would turn a flag on."""
    value, current = _anything(text), getattr(*_locate(name), "")
    if isinstance(current, dict):
        return _table(text)
    if isinstance(current, bool) and value not in (False, True):
        raise ValueError("true or false")
    if isinstance(value, str) and isinstance(current, int | float):
        raise ValueError("a number")
    if value == "None":
        raise ValueError("a flag, a number or a word")
    return value


def compile_arguments(values: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if not _config(name)}


@contextlib.contextmanager
def configured(values: Mapping[str, Value]) -> Iterator[None]:
    """Sets PyTorch's configuration, and restores it afterwards."""
    with contextlib.ExitStack() as restore:
        for name, value in values.items():
            if name == "threads":
                restore.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(value)
            elif _config(name) in CONFIGS:
                owner, attribute = _locate(name)
                restore.callback(setattr, owner, attribute, getattr(owner, attribute))
                setattr(owner, attribute, value)
        yield


def _config(name: str) -> str:
    """The module that has the setting, or nothing for an argument of torch.compile."""
    switch = _switch(name)
    return switch.config if switch else ""


def _locate(name: str) -> tuple[object, str]:
    owner: object = importlib.import_module(_config(name))
    *groups, attribute = name.removeprefix(f"{_config(name)}.").split(".")
    for group in groups:
        owner = getattr(owner, group, None)
        # A module that the configuration imports is no group of its settings.
        if isinstance(owner, ModuleType):
            owner = None
    return owner, attribute


def _exists(name: str) -> bool:
    return _config(name) not in CONFIGS or hasattr(*_locate(name))
