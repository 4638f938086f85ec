"""torch.compile as a back end."""

import functools
import gc
import importlib
import platform
import sys
import uuid
from pathlib import Path
from typing import Any

import torch
import torch._dynamo
from torch._dynamo.utils import counters

from conformance_worker import caller, cuda, switches, triton_sim, vector_isa, versions
from conformance_worker.build import describe_build
from conformance_worker.constructs import broken_branch, broken_rule, missing_construct
from conformance_worker.coverage import Coverage
from conformance_worker.declaration import declare
from conformance_worker.execution import StepRecord, execute
from conformance_worker.failures import declared_limitation, describe_failure
from conformance_worker.parts.experiment import Experiment
from conformance_worker.process_state import ProcessState
from conformance_worker.protocol import Announce, Json, UnavailableError, UsageError
from conformance_worker.toolchain import asks_for_stock
from conformance_worker.toolchain.choice import ToolchainChoice
from conformance_worker.triton_sim import verdicts
from conformance_worker.vendor import Vendor, adopt

# Past this many variants of a function Dynamo silently runs it eagerly. Its default is 8.
_RECOMPILE_LIMIT = 1024

# Inductor's own random numbers can be checked only by their laws.
_EAGER_RANDOM_NUMBERS = {"torch._inductor.config.fallback_random": "true"}


class TorchCompile:
    """`name` is `inductor`, `triton-sim`, `aot_eager`, `dynamo:NAME` or `dynamo:MODULE:NAME`."""

    def __init__(self, name: str, options: dict[str, str]) -> None:
        self._name = name
        self._backend = adopt(name, find_backend(name), options)
        self._is_simulated = name == triton_sim.NAME
        self._builds_cpp = self._backend == "inductor" and not self._is_simulated
        self._layers = {name: self._backend}
        if isinstance(self._backend, Vendor):
            for layer in self._backend.lower_layers:
                self._layers[layer] = adopt(layer, find_backend(layer), options)
        self._vendors = [each for each in self._layers.values() if isinstance(each, Vendor)]
        self._options = switches.parse_options(switches.for_backend(options, self._backend))
        self._coverage: Coverage | None = None
        torch.set_num_threads(1)
        if self._options.get("device") == "cuda":
            cuda.make_default()
        torch._dynamo.config.suppress_errors = False
        torch._dynamo.config.cache_size_limit = _RECOMPILE_LIMIT
        _skip_guard_timing()
        self._toolchain = ToolchainChoice(self._prove_compiler)
        wants_fast = not asks_for_stock(options) and self._options.get("device") != "cuda"
        if self._builds_cpp:
            self._toolchain.start(wants_fast, is_usual=not self._options)
        else:
            self._prove_compiler()
        self._uses_aot_autograd = counters["aot_autograd"]["total"] > 0
        # Dynamo collects garbage as it compiles, and need not walk PyTorch's own objects each time.
        gc.freeze()
        self._clean_state = ProcessState()

    def declaration(self) -> Json:
        if not isinstance(vendor := self._backend, Vendor):
            own = triton_sim.declaration() if self._is_simulated else {"note": self._toolchain.note}
            return declare(self._name, self._environment(), own, ())
        own = vendor.declared
        # AOTAutograd's bugs are PyTorch's, as Dynamo's are.
        if self._uses_aot_autograd and not own.keys() & {"layers", "control"}:
            own = own | {"layers": ["aot_eager"], "control": "aot_eager"}
        return declare(self._name, self._environment(), own, vendor.options)

    def _environment(self) -> dict[str, str]:
        environment = {"torch": str(torch.__version__), "python": platform.python_version()}
        if build := describe_build(Path(torch.__file__).parent, environment["torch"]):
            environment["build"] = build
        if self._options.get("device") == "cuda":
            environment["device"] = torch.cuda.get_device_name()
        elif self._builds_cpp:
            with switches.configured(self._options):
                environment["vector ISA"] = vector_isa.picked_isa()
        return environment

    def run(self, request: Json, announce: Announce) -> Json:
        if request.get("versions"):
            return {"versions": versions.collect_env()}
        if request.get("coverage") and self._coverage is None:
            self._coverage = Coverage()
        layer = request.get("layer", self._name)
        backend = self._layers.get(layer) or find_backend(layer)
        for vendor in self._vendors:
            vendor.begin(request.get("off", []))
        experiment = Experiment(request, backend, announce)
        with self._toolchain.of(request["program"], announce):
            outcome = self._run(request["program"], request["python"], experiment, announce)
        outcome |= self._toolchain.account(outcome["compiled"])
        outcome |= experiment.reply()
        if request.get("parts") and isinstance(backend, Vendor):
            outcome["parts"] = backend.parts()
        if request.get("coverage") and self._coverage is not None:
            outcome["lines"] = self._coverage.take()
        if lasting := self._clean_state.restore():
            print(f"the case has changed this process: {', '.join(lasting)}", file=sys.stderr)
            outcome["spoils_worker"] = True
        return outcome

    def _run(self, program: Json, source: str, experiment: Experiment, announce: Announce) -> Json:
        try:
            values = self._settings(program)
        except UsageError as error:
            return {"compiled": [], "unsupported": str(error)}
        if missing := missing_construct(program):
            return {"compiled": [], "unsupported": missing}
        announce("eager")
        eager = execute(program, source, lambda function: function)
        outcome: Json = {"eager": to_json(eager), "compiled": []}
        if eager[-1].spoils_device:
            return {"compiled": [], "unsupported": cuda.EAGER_ASSERTS}
        if any(record.failed for record in eager):
            rule = broken_rule(eager[-1].error) or cuda.missing_kernel(eager[-1].error)
            return outcome | ({"unsupported": f"eager refuses the program: {rule}"} if rule else {})
        if values.get("freezing") and _changes_module_state(program):
            return outcome | {"unsupported": "freezing assumes that a module's state is constant"}

        if any(record.next_draw is not None for record in eager):
            values = switches.parse_switches(_EAGER_RANDOM_NUMBERS) | values

        announce("compiled")
        _forget_compilations()
        with switches.configured(values):
            run = functools.partial(experiment.execute, switches.compile_arguments(values), eager)
            # A fork can use neither threads nor a GPU.
            can_fork = values.get("threads", 1) == 1 and values.get("device") != "cuda"
            if can_fork and caller.does(program, caller.SECOND_PROCESS):
                caller.run_in_fork(run)
            compiled = run()
        outcome["compiled"] = to_json(compiled)
        outcome["fallbacks"] = sum(counters["graph_break"].values())
        if (reason := _why_unsupported(compiled, fullgraph=bool(values.get("fullgraph")))) or (
            compiled[-1].failed and (reason := broken_branch(program, source))
        ):
            outcome["unsupported"] = reason
        elif len(compiled) < len(eager) and not compiled[-1].failed:
            outcome["unsupported"] = cuda.COMPILED_ASSERTS
        for vendor in self._vendors:
            outcome |= vendor.refusal_in(compiled)
        return verdicts.amend(outcome, eager, compiled) if self._is_simulated else outcome

    def _settings(self, program: Json) -> dict[str, switches.Value]:
        options = program.get("options", {})
        arguments = {name: options[name] for name in ("dynamic", "fullgraph") if name in options}
        calls = sum("call" in step for step in program["steps"])
        caches = _graph_caches(enabled=calls > 1 or caller.does(program, caller.SECOND_PROCESS))
        own = switches.parse_switches(options.get("switches", {}))
        return caches | arguments | own | self._options

    def _prove_compiler(self) -> None:
        """Compiles and runs a trivial function, so that a broken set-up is never a finding."""
        # There are two because the back end may well have a bug in one operator.
        for function in (lambda x: x + x, lambda x: x.abs()):
            _forget_compilations()
            try:
                with switches.configured(_graph_caches(enabled=False) | self._options):
                    torch.compile(function, backend=self._backend)(torch.ones(4))
            except Exception as error:
                if any(vendor.hear(error) for vendor in self._vendors):
                    return
                reason = "{type}: {message}".format_map(describe_failure(error))
                continue
            if _graph_count() > 0:
                return
            reason = "it ran eagerly; is TORCHDYNAMO_DISABLE or TORCH_COMPILE_DISABLE set?"
        raise UnavailableError(f"torch.compile fails on a trivial function: {reason}")


def find_backend(name: str) -> Any:
    """What torch.compile takes as `backend`."""
    if name == triton_sim.NAME:
        triton_sim.install()
        return "inductor"
    name = name.removeprefix("dynamo:")
    module, _, function = name.rpartition(":")
    if not module:
        if name not in torch._dynamo.list_backends(exclude_tags=()):
            known = ", ".join(torch._dynamo.list_backends(exclude_tags=()))
            raise UsageError(f"torch.compile has no back end '{name}'. It has: {known}")
        return name
    if not all(part.isidentifier() for part in [*module.split("."), function]):
        raise UsageError(f"'{name}' is not of the form MODULE:FUNCTION")
    try:
        backend = getattr(importlib.import_module(module), function, None)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"there is no module '{module}' on PYTHONPATH") from None
    if not callable(backend):
        raise UsageError(f"module '{module}' has no function '{function}'")
    return backend


def _skip_guard_timing() -> None:
    """Dynamo times its guards for its logs, and flushes the processor's caches to do so."""
    if hasattr(torch._dynamo.guards, "profile_guard_manager"):
        torch._dynamo.guards.profile_guard_manager = lambda *arguments: 0.0


def _graph_caches(enabled: bool) -> dict[str, switches.Value]:
    """A later call can get a wrong graph from them, but an earlier case's would hide a compile.

    Compiled C++ is always cached, as its key is its whole text.
    """
    if enabled and hasattr(_compiler_config(), "cache_key_tag"):
        return {}
    names = ("_inductor.config.fx_graph_cache", "_functorch.config.enable_autograd_cache")
    return switches.parse_switches({f"torch.{name}": "false" for name in names})


def _compiler_config() -> Any:
    return getattr(getattr(torch, "compiler", None), "config", None)


def _forget_compilations() -> None:
    if hasattr(_compiler_config(), "cache_key_tag"):
        _compiler_config().cache_key_tag = uuid.uuid4().hex
    torch._dynamo.reset()
    counters.clear()
    # Older releases keep this cache across a reset, and a hit skips a meta kernel and its bugs.
    fake_mode = torch._subclasses.FakeTensorMode
    if hasattr(fake_mode, "cache_clear"):
        fake_mode.cache_clear()


def _graph_count() -> int:
    return int(counters["stats"]["unique_graphs"])


def _changes_module_state(program: Json) -> bool:
    """Whether a step rebinds a parameter or a buffer, or writes to the memory of one."""
    storage_of = {tensor["name"]: tensor["storage"] for tensor in program.get("tensors", [])}
    members = {s["name"]: s["initial"] for s in program.get("state", []) if s["kind"] != "global"}
    frozen = {storage_of[tensor] for tensor in members.values() if isinstance(tensor, str)}
    return any(
        step.get("set_state") in members or storage_of.get(step.get("mutate")) in frozen
        for step in program["steps"]
    )


def _why_unsupported(records: list[StepRecord], fullgraph: bool) -> str | None:
    last = records[-1]
    if last.error is not None and last.failed:
        return declared_limitation(last.error, fullgraph)
    # An expected error that tracing raises, before there is a graph, is the compiler's own answer.
    errors = [record.error for record in records if record.error is not None]
    if _graph_count() > 0 or any(describe_failure(error)["origin"] for error in errors):
        return None
    return "torch.compile compiled no graph and ran the program eagerly"


def to_json(records: list[StepRecord]) -> list[Json]:
    def of_step(record: StepRecord) -> Json:
        if record.error is not None:
            return {"raised": describe_failure(record.error)}
        draw = {} if record.next_draw is None else {"next_draw": record.next_draw}
        return {"observations": record.observations, **draw}

    return [of_step(record) for record in records]
