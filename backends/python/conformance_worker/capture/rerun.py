"""Runs the script itself on a back end, for a bug that its captured program does not show."""

import os
from typing import Any

import torch

from conformance_worker import switches
from conformance_worker.capture.script import Script
from conformance_worker.failures import describe_failure
from conformance_worker.protocol import Json
from conformance_worker.torch_compile import find_backend


def rerun(script: Script, name: str, options: dict[str, str]) -> Json:
    backend = find_backend(name)
    values = switches.parse_options(options)
    real_compile = torch.compile

    def compile_on_backend(*arguments: Any, **keywords: Any) -> Any:
        if backend != "inductor":
            keywords.pop("mode", None)
            keywords.pop("options", None)
        keywords |= switches.compile_arguments(values) | {"backend": backend}
        return real_compile(*arguments, **keywords)

    torch.compile = compile_on_backend
    with switches.configured(values):
        ending = script.run()
    if ending is None or ending.error is None:
        return {}
    failure = describe_failure(ending.error)
    # The script has compared the results itself, and objects.
    own_check = isinstance(ending.error, AssertionError | SystemExit) and failure[
        "origin"
    ].startswith((os.path.basename(script.path), "torch/testing/"))
    return {"failure": failure, "line": [*ending.lines, 0][0], "own_check": own_check}
