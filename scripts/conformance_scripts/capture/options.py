"""torch.compile's arguments, PyTorch's configuration and a tensor's marks, as options."""

import ast
import sys
from collections.abc import Callable
from typing import Any

import torch
from conformance_worker import caller, switches
from conformance_worker.protocol import Json

# These are the capture's own doing.
_OWN_SETTINGS = {
    "torch._dynamo.config.automatic_dynamic_local_pgo",
    "torch._inductor.config.compile_threads",
}
_OTHER_CONFIGS = ("torch.compiler.config", "torch.fx.experimental._config")
# Where Dynamo keeps each mark, and the one that a program has for it.
_MARKS = {
    "_dynamo_dynamic_indices": caller.MARK_DYNAMIC,
    "_dynamo_weak_dynamic_indices": caller.MARK_DYNAMIC,
    "_dynamo_unbacked_indices": caller.MARK_UNBACKED,
    "_dynamo_static_indices": caller.MARK_STATIC,
}


def compile_options(keywords: dict[str, Any], note: Callable[[str], None]) -> Json:
    """The options in force for a function that was compiled with these keywords."""
    inductor = dict(keywords.get("options") or {})
    if keywords.get("mode") not in (None, "default"):
        inductor |= torch._inductor.list_mode_options(keywords["mode"])
    settings = _changed_settings(switches.CONFIGS)
    for name, value in inductor.items():
        settings[f"torch._inductor.config.{name.replace('-', '_')}"] = value
    lost = [name for name, value in settings.items() if not switches.is_value(value)]
    others = keywords.keys() - {"options", "mode", "dynamic", "fullgraph", "backend", "disable"}
    for name in [*lost, *_changed_settings(_OTHER_CONFIGS), *sorted(others), *_process_settings()]:
        note(f"the program goes without {name}")
    options: Json = {"switches": switches.print_settings(settings)}
    if keywords.get("dynamic") is not None:
        options["dynamic"] = bool(keywords["dynamic"])
    if keywords.get("fullgraph"):
        options["fullgraph"] = True
    return options


def marks_of(tensor: torch.Tensor, name: str, note: Callable[[str], None]) -> dict[str, str]:
    """The switches that mark the program's tensor of this name."""
    axes: dict[str, set[int]] = {}
    for attribute, mark in _MARKS.items():
        for axis in getattr(tensor, attribute, ()):
            axes.setdefault(f"{mark}.{name}", set()).add(axis % tensor.dim())
    ranges = getattr(tensor, "_dynamo_dynamic_range", ())
    if any(bounds.min is not None or bounds.max is not None for bounds in ranges):
        note(f"the program goes without the bounds on the sizes of {name}")
    return {switch: ",".join(map(str, sorted(marked))) for switch, marked in axes.items()}


def _changed_settings(configs: tuple[str, ...]) -> dict[str, Any]:
    """A value that is no literal is given as None."""
    settings: dict[str, Any] = {}
    for name in configs:
        # A module that is not loaded has not been changed.
        print_changes = getattr(sys.modules.get(name), "codegen_config", str)
        for line in print_changes().splitlines():
            path, equals, text = line.partition(" = ")
            if not equals or path in _OWN_SETTINGS:
                continue
            try:
                settings[path] = ast.literal_eval(text)
            except (ValueError, SyntaxError):
                settings[path] = None
    return settings


def _process_settings() -> list[str]:
    """Those that the script has changed, and that a program has no switch for."""
    stance = getattr(sys.modules.get("torch._dynamo.eval_frame"), "_stance", None)
    changed = {
        "set_default_dtype, but for the tensors that it makes": (
            torch.get_default_dtype() != torch.float32
        ),
        "use_deterministic_algorithms": torch.are_deterministic_algorithms_enabled(),
        "set_detect_anomaly": torch.is_anomaly_enabled(),
        "torch.backends.mkldnn.enabled": not torch._C._get_mkldnn_enabled(),
        "set_stance": getattr(stance, "stance", "default") != "default",
    }
    return [name for name, is_changed in changed.items() if is_changed]
