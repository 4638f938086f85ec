"""torch.compile's arguments and PyTorch's configuration, as a program's options."""

import ast
import contextlib
import sys
from typing import Any

import torch
from conformance_worker import switches
from conformance_worker.protocol import Json


def compile_options(keywords: dict[str, Any]) -> Json:
    """The options in force for a function that was compiled with these keywords."""
    inductor = dict(keywords.get("options") or {})
    if keywords.get("mode") not in (None, "default"):
        inductor |= torch._inductor.list_mode_options(keywords["mode"])
    settings = _changed_settings()
    for name, value in inductor.items():
        settings[f"torch._inductor.config.{name.replace('-', '_')}"] = value
    options: Json = {"switches": switches.print_settings(settings)}
    if keywords.get("dynamic") is not None:
        options["dynamic"] = bool(keywords["dynamic"])
    if keywords.get("fullgraph"):
        options["fullgraph"] = True
    return options


def _changed_settings() -> dict[str, Any]:
    settings = {}
    for name in switches.CONFIGS:
        # A module that is not loaded has not been changed.
        print_changes = getattr(sys.modules.get(name), "codegen_config", str)
        for line in print_changes().splitlines():
            path, _, text = line.partition(" = ")
            with contextlib.suppress(ValueError, SyntaxError):
                settings[path] = ast.literal_eval(text)
    # These are the capture's own doing.
    for name in ("_dynamo.config.automatic_dynamic_local_pgo", "_inductor.config.compile_threads"):
        settings.pop(f"torch.{name}", None)
    return settings
