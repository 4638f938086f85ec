"""Turns an exception into a failure that is stable between runs and machines."""

import os
import re
import signal
import subprocess
import sysconfig
import tempfile
import traceback

from conformance_worker.execution import SOURCE_FILE
from conformance_worker.own_files import is_own_file
from conformance_worker.protocol import Json

# Stands for the name of any file that the compiler wrote.
GENERATED = "<generated>"

# Exceptions that only say at which stage another one was raised.
_WRAPPERS = {
    "BackendCompilerFailed",
    "FakeTensorObservedException",
    "InductorError",
    "InternalTorchDynamoError",
    "LoweringException",
    "ObservedRuntimeError",
    "SubgraphLoweringException",
    "TorchRuntimeError",
}

# Code that every call passes through, so that a frame in it says nothing about the cause.
_PLUMBING_FUNCTIONS = {
    "__torch_dispatch__",
    "__torch_function__",
    "_cached_dispatch_impl",
    "_dispatch_impl",
    "dispatch",
    "inner_torch_dispatch",
    "proxy_call",
}
_PLUMBING_FILES = (
    "torch/_compile.py",
    "torch/_dynamo/eval_frame.py",
    "torch/_ops.py",
    "torch/__init__.py",
    "torch/fx/interpreter.py",
    "torch/nn/modules/module.py",
    "torch/utils/",
)

# The compiler brings in `with_effects` by itself, so there the program asks for nothing unusual.
_NO_COMPLEX_RULE = r"There was no rule registered for \w+ (?!with_effects).*WrapComplexMode"

# What PyTorch says where it refuses a program on purpose.
_DECLARED_PHRASES = (
    "aot_autograd() does not yet handle",
    "Encountered aliased inputs that are mutated in the graph",
    "Encountered duplicate inputs that are mutated in the graph",
    "functionalization encountered a tensor being mutated that has internal overlap",
    "as_strided() is non-compositional",
    "Mutating a complex tensor in place is not allowed",
    "might be aliasing the input or the output",
    "does not currently support double backward",
    "compiled with non-empty donated buffers",
    "fullgraph=True found no compiled frames",
    "NYI: embedding dimension",
    "requires AVX512 or AVX2 vec ISA",
    "combine_mode='pointwise' is not supported on",
    "accessing tensor output of CUDAGraphs that has been overwritten",
)
_DATA_DEPENDENT = {"GuardOnDataDependentSymNode"}
_GRAPH_BREAKS = {"Unsupported", "UserError"}
# What fake tensors raise for an operator that they are known not to run.
_FAKE_TENSOR_LIMITS = _DATA_DEPENDENT | {
    "DataDependentOutputException",
    "DynamicOutputShapeException",
    "UnsupportedFakeTensorException",
    "UnsupportedMutationAliasingException",
    "UnsupportedOperatorException",
}
# Without `fullgraph` a graph break would serve for this.
_NO_COMPLEX_ITEM = "local_scalar_dense/item NYI"
# A combinator's helpers may have no graph break, as if they were under `fullgraph`.
_UNCAPTURED = "UncapturedHigherOrderOpError"
_READS_DATA = "Data dependent operator"
_ADMISSION = "This is likely to be a Dynamo bug"

_MAX_FRAMES = 12
_MAX_MESSAGE_LINES = 2
_MAX_TRACE_MESSAGE_LINES = 20
_MAX_LINE_LENGTH = 300

# What follows is FX's node, or a C++ backtrace with its addresses.
_APPENDIX = re.compile("While executing %|Exception raised from ")
# Where Dynamo has dropped the exception, it quotes it after the node and its tensors.
_FX_PREAMBLE = re.compile(r"^raised exception .*Dynamo failed to run FX node .*: got ")
# The end of Python's default `repr`.
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")
_ABSOLUTE_PATH = re.compile(r"(?<![\w.)\]/])(?:-[IL])?(?:/[\w.+@%~-]+){2,}")


def describe_failure(error: BaseException) -> Json:
    """The root cause's type, message, origin, the origin's line and a trimmed traceback."""
    root, *hidden = _from_last_shown(_chain(error))
    frames = [frame for frame in traceback.extract_tb(root.__traceback__) if not _is_ours(frame)]
    lines = _message_lines(root) or [frame.line for frame in frames[-1:] if frame.line]
    origin = _origin(frames) if getattr(root, "has_origin", True) else None
    causes = [f"\nCaused by {type(e).__name__}: {_summary(_message_lines(e))}" for e in hidden]
    return {
        "type": type(root).__name__,
        "message": _summary(lines),
        "origin": f"{short_path(origin.filename)}:{origin.name}" if origin else "",
        "source": _source(origin) if origin else "",
        "trace": _trace(type(root).__name__, frames, lines) + "".join(causes),
    }


def declared_limitation(error: BaseException, fullgraph: bool) -> str | None:
    """What PyTorch said, if `error` is its way of declining a program and not a fault."""
    chain = _chain(error)
    for link in chain:
        lines = _message_lines(link)
        if type(link).__name__ in _WRAPPERS or not lines:
            continue
        if (
            type(link).__name__ in _DATA_DEPENDENT
            or (fullgraph and link is error and _is_graph_break(chain))
            or (fullgraph and _NO_COMPLEX_ITEM in lines[0])
            or (type(link).__name__ == _UNCAPTURED and _READS_DATA in str(link))
            or any(text in lines[0] for text in _DECLARED_PHRASES)
        ):
            return f"PyTorch declines the program: {lines[0]}"
        # The complex wrapper's subclass answers NotImplemented for an operator that it lacks.
        if lines[0].startswith("Multiple dispatch failed") and "ComplexTensor" in str(link):
            return f"the complex wrapper lacks an operator: {lines[0].partition(';')[0]}"
        if re.match(_NO_COMPLEX_RULE, lines[0]):
            return "the complex wrapper lacks a higher-order operator"
    return None


def _is_graph_break(chain: list[BaseException]) -> bool:
    """Whether Dynamo met a construct that it lacks. It words some faults as graph breaks too."""
    error, *causes = chain
    return (
        type(error).__name__ in _GRAPH_BREAKS
        and _ADMISSION not in str(error)
        and all(type(cause).__name__ in _GRAPH_BREAKS | _FAKE_TENSOR_LIMITS for cause in causes)
    )


def _chain(error: BaseException) -> list[BaseException]:
    """The exception and its causes, outermost first."""
    chain = [error]
    while True:
        inner = error.__cause__
        if type(error).__name__ in _WRAPPERS:
            inner = getattr(error, "inner_exception", None) or inner or error.__context__
        elif isinstance(inner, subprocess.CalledProcessError):
            # A program's exit status says less than the error that was made of its output.
            return chain
        if inner is None or inner in chain:
            return chain
        chain.append(error := inner)


def _from_last_shown(chain: list[BaseException]) -> list[BaseException]:
    """A wrapper that is raised `from None` quotes one error, and no script prints its causes."""
    is_quoted = False
    for place, link in enumerate(chain):
        if type(link).__name__ in _WRAPPERS:
            is_quoted |= link.__suppress_context__ and link.__cause__ is None
        elif is_quoted and not _quotes_its_cause(link):
            return chain[place:]
    return chain[-1:]


def _quotes_its_cause(error: BaseException) -> bool:
    cause = error.__cause__
    return cause is not None and any(
        text and text in str(error) for text in (str(cause), repr(cause))
    )


def _message_lines(error: BaseException) -> list[str]:
    # KeyError would quote its argument, and with it the node that FX appends after a blank line.
    text = error.args[0] if isinstance(error, KeyError) and error.args else error
    lines = _APPENDIX.split(_FX_PREAMBLE.sub("", str(text)))[0].strip().splitlines()
    if isinstance(run := error.__cause__, subprocess.CalledProcessError) and run.returncode < 0:
        # It had no time to say so. These are GCC's words for the end of one of its own programs.
        lines = [f"{signal.strsignal(-run.returncode)} signal terminated program {run.cmd[0]}"]
    elif type(error).__name__ == "CppCompileError":
        lines = [line[line.index("error:") :] for line in lines if "error:" in line][:1] or lines
    lines = [_ADDRESS.sub(">", _without_paths(line.rstrip())) for line in lines]
    return [line[:_MAX_LINE_LENGTH] for line in lines]


def _summary(lines: list[str]) -> str:
    paragraph = lines[: lines.index("")] if "" in lines else lines
    return " ".join(line.strip() for line in paragraph[:_MAX_MESSAGE_LINES])


def short_path(path: str) -> str:
    """A path from its package down; a generated file's random name is dropped."""
    scratch = (os.environ.get("TORCHINDUCTOR_CACHE_DIR"), tempfile.gettempdir() + "/torchinductor")
    if any(folder and path.startswith(folder) for folder in scratch):
        return GENERATED
    if path.startswith("<"):
        return GENERATED
    if "/torch/" in path:
        return path[path.rindex("/torch/") + 1 :]
    return os.path.basename(path)


def _without_paths(text: str) -> str:
    return _ABSOLUTE_PATH.sub(lambda match: short_path(match[0]), text)


def _is_ours(frame: traceback.FrameSummary) -> bool:
    return is_own_file(frame.filename)


def _origin(frames: list[traceback.FrameSummary]) -> traceback.FrameSummary | None:
    library = sysconfig.get_path("stdlib")
    for frame in reversed(frames):
        path = short_path(frame.filename)
        if frame.filename.startswith(library) and "-packages/" not in frame.filename:
            continue
        if frame.name in _PLUMBING_FUNCTIONS or path.startswith(_PLUMBING_FILES):
            continue
        if path not in (GENERATED, SOURCE_FILE):
            return frame
    return None


def _source(frame: traceback.FrameSummary) -> str:
    # AOTAutograd files generated code as `GENERATOR.py:PURPOSE`, where a line means nothing.
    path, is_generated, _ = short_path(frame.filename).partition(":")
    return path if is_generated else f"{path}:{frame.lineno}"


def _trace(kind: str, frames: list[traceback.FrameSummary], message: list[str]) -> str:
    lines = ["Traceback (most recent call last):"]
    if len(frames) > _MAX_FRAMES:
        lines.append("  ...")
    for frame in frames[-_MAX_FRAMES:]:
        path = short_path(frame.filename)
        lines.append(f'  File "{path}", line {frame.lineno}, in {frame.name}')
        if frame.line:
            lines.append(f"    {_without_paths(frame.line)[:_MAX_LINE_LENGTH]}")
    lines.append(f"{kind}: " + "\n".join(message[:_MAX_TRACE_MESSAGE_LINES]))
    return "\n".join(lines)
