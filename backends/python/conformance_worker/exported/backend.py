"""A compiler that is reached through torch.export, as a back end."""

import contextlib
import functools
import gc
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from conformance_worker import versions
from conformance_worker.build import describe_build
from conformance_worker.constructs import broken_branch, broken_rule, missing_construct
from conformance_worker.execution import Function, StepRecord, execute
from conformance_worker.exported import find_compiler
from conformance_worker.exported.compiler import CONTROL, Compiler
from conformance_worker.exported.function import dense
from conformance_worker.exported.isolation import Isolation
from conformance_worker.exported.limits import StateWatch, ValueWatch, caught_refusals
from conformance_worker.exported.shortcuts import take_shortcuts
from conformance_worker.failures import describe_failure
from conformance_worker.process_state import ProcessState
from conformance_worker.protocol import Announce, Json, UnavailableError, UsageError
from conformance_worker.torch_compile import to_json


class Exported:
    def __init__(self, name: str, options: dict[str, str]) -> None:
        self._compiler = find_compiler(name)
        # Only a strict export has Dynamo trace the whole function. Its failures are not others'.
        self._synonyms = {"fullgraph": "strict"} if name == CONTROL else {}
        self._switches = options
        self._options = parse_options(self._compiler, options)
        torch.set_num_threads(1)
        take_shortcuts()
        self._prove_compiler()
        gc.freeze()
        self._clean_state = ProcessState()

    def declaration(self) -> Json:
        compiler, own = self._compiler, self._compiler.declaration
        packages = {name: metadata.version(name) for name in compiler.packages}
        packages["torch"] = str(torch.__version__)
        environment = packages | {"python": platform.python_version()}
        if build := describe_build(Path(torch.__file__).parent, packages["torch"]):
            environment["build"] = build
        return {
            "release": " ".join(next(iter(packages.items()))),
            "promises": compiler.all_promises,
            "shares_gradient_formulas": False,
            "layers": list(compiler.all_layers),
            "control": "" if compiler.name == CONTROL else CONTROL,
            "answers": ["scripts", "versions", "parts"],
            **own,
            "options": [*compiler.options, *own.get("options", ())],
            "environment": environment | own.get("environment", {}),
            "reports": {
                **own.get("reports", {}),
                "torch_compile": {layer: compiler.source(layer) for layer in compiler.all_layers},
                "settings": dict.fromkeys(compiler.options, "")
                | self._synonyms
                | own.get("reports", {}).get("settings", {}),
            },
        }

    def run(self, request: Json, announce: Announce) -> Json:
        if request.get("versions"):
            return {"versions": versions.collect_env()}
        switches = request["program"].get("options", {}).get("switches", {}) | self._switches
        with self._compiler.surroundings(switches, announce) as additions:
            outcome = self._run(request, announce)
        outcome |= self._compiler.answer | additions
        if self._clean_state.restore():
            outcome["spoils_worker"] = True
        return outcome

    def _run(self, request: Json, announce: Announce) -> Json:
        # Its switches for the caller are about torch.compile.
        program, source = request["program"] | {"options": {}}, request["python"]
        if missing := missing_construct(program):
            return {"compiled": [], "unsupported": missing}
        announce("eager")
        eager = execute(program, source, watch := StateWatch())
        outcome: Json = {"eager": to_json(eager), "compiled": []}
        if any(record.failed for record in eager):
            rule = broken_rule(eager[-1].error)
            return outcome | ({"unsupported": f"eager refuses the program: {rule}"} if rule else {})
        if watch.saw_change:
            return outcome | {"unsupported": "an exported program does not change Python's state"}
        if objection := self._compiler.objection:
            execute(program, source, (values := ValueWatch(objection)).wrap)
            if values.reason:
                return outcome | {"unsupported": values.reason}

        announce("compiled")
        _forget_compilations()
        options = self._own_options(request["program"]) | self._options
        isolation = Isolation(self._compiler, request)
        compiler = isolation if request.get("parts") or request.get("off") else self._compiler
        wrap = functools.partial(compiler.compile, layer=request.get("layer"), **options)
        with caught_refusals() as caught:
            compiled = execute(program, source, wrap)
        if request.get("parts"):
            return {"parts": isolation.parts()}
        if caught:
            return outcome | {"unsupported": self._compiler.reason_to_decline(caught[0])}
        outcome["compiled"] = to_json(compiled)
        if raised := outcome["compiled"][-1].get("raised"):
            message = self._compiler.headline(str(compiled[-1].error)) or raised["message"]
            raised["message"] = re.sub(self._compiler.noise, "", message)
        if reason := self._why_unsupported(program, source, compiled[-1]):
            outcome["unsupported"] = reason
        return outcome

    def _why_unsupported(self, program: Json, source: str, last: StepRecord) -> str | None:
        if last.error is None:
            return None
        if reason := self._compiler.reason_to_decline(last.error):
            return reason
        if not self._compiler.takes_views and execute(program, source, _on_dense)[-1].failed:
            return "the program needs the layout of an input, and the back end takes only values"
        return broken_branch(program, source)

    def _own_options(self, program: Json) -> dict[str, Any]:
        options = program.get("options", {})
        own = {
            keyword: options.get(name, False)
            for name, keyword in ({"dynamic": "dynamic"} | self._synonyms).items()
        }
        # A value that makes no sense here may be meant for another back end.
        with contextlib.suppress(UsageError):
            own |= parse_options(self._compiler, options.get("switches", {}))
        return own

    def _prove_compiler(self) -> None:
        """Compiles and runs a trivial function, so that a broken set-up is never a finding."""
        try:
            with self._compiler.surroundings(self._switches, lambda stage, **details: None):
                self._compiler.compile(lambda x: x + x, **self._options)(torch.ones(4))
        except (UnavailableError, UsageError):
            raise
        except Exception as error:
            reason = "{type}: {message}".format_map(describe_failure(error))
            raise UnavailableError(f"it fails on a trivial function: {reason}") from error


def parse_options(compiler: Compiler, options: dict[str, str]) -> dict[str, Any]:
    defaults = compiler.options
    return {
        name: _parse_like(defaults[name], name, text)
        for name, text in options.items()
        if name in defaults
    }


def _parse_like(default: Any, name: str, text: str) -> Any:
    flags = {"true": True, "false": False}
    try:
        return flags[text] if isinstance(default, bool) else type(default)(text)
    except (KeyError, ValueError):
        expected = "true or false" if isinstance(default, bool) else "a number"
        raise UsageError(f"option '{name}' must be {expected}, not '{text}'") from None


def _on_dense(function: Function) -> Function:
    return lambda *arguments: function(*pytree.tree_map_only(torch.Tensor, dense, arguments))


def _forget_compilations() -> None:
    torch._dynamo.reset()
    torch._subclasses.FakeTensorMode.cache_clear()
