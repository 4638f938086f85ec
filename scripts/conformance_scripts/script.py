"""Loads and runs the user's script as `python script.py` would, and says where it is."""

import ast
import functools
import linecache
import os
import random
import re
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from conformance_worker.protocol import UsageError

_EXCUSE = "__excuse_assertion__"


@dataclass(frozen=True)
class Ending:
    """Why a script stopped before its end."""

    cause: str
    # The script's own lines that were running, outermost first.
    lines: tuple[int, ...]
    error: BaseException | None = None


class Script:
    """`text` is run in place of the file's own, under the file's name."""

    def __init__(self, path: str, arguments: Sequence[str] = (), text: str | None = None) -> None:
        self.name = path
        self.arguments = list(arguments)
        self.path = os.path.abspath(path)
        self.notes: list[str] = []
        # The lines of the assertions that failed, and that the script was let past.
        self.excused: list[int] = []
        self._timer: threading.Timer | None = None
        try:
            source = Path(self.path).read_bytes() if text is None else text.encode()
            self._tree = ast.parse(source, self.path)
            compile(self._tree, self.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise UsageError(f"{self.place(error.lineno)}: {error.msg}") from None
        except (OSError, ValueError, RecursionError, MemoryError) as error:
            raise UsageError(f"{self.name}: {str(error) or 'it is nested too deeply'}") from None
        if text is not None:
            # `inspect` looks here first, and never refreshes an entry that has no time.
            linecache.cache[self.path] = (len(text), None, text.splitlines(True), self.path)

    def mentions(self, name: str) -> bool:
        """As an attribute, or in an import."""
        named = (
            node for node in ast.walk(self._tree) if isinstance(node, ast.Attribute | ast.alias)
        )
        return any(name in vars(node).values() for node in named)

    def place(self, line: int | None) -> str:
        return f"{self.name}:{line}" if line else self.name

    def running_lines(self) -> tuple[int, ...]:
        """Outermost first."""
        return self._lines(traceback.walk_stack(sys._getframe()))[::-1]

    def here(self) -> str:
        """The innermost line of the script that is running."""
        lines = self.running_lines()
        return self.place(lines[-1] if lines else None)

    def describe(self, ending: Ending) -> str:
        return f"{self.place(ending.lines[-1] if ending.lines else None)}: {ending.cause}"

    def why_no_call(self, ending: Ending | None, compiled_anything: bool) -> str:
        """The error for a run in which no compiled function was called."""
        if ending is not None:
            return f"{self.describe(ending)}, before any compiled function ran"
        if compiled_anything:
            return f"{self.name} never calls what torch.compile returns"
        return f"{self.name} never calls torch.compile or torch.export"

    def watch(self, seconds: float, on_hang: Callable[[Ending], None]) -> None:
        """Calls `on_hang` from another thread if `run` has not ended after that long."""
        thread = threading.get_ident()

        def report() -> None:
            lines = self._lines(traceback.walk_stack(sys._current_frames()[thread]))[::-1]
            on_hang(Ending(f"still running after {seconds:g} s", lines))

        self._timer = threading.Timer(seconds, report)
        self._timer.daemon = True
        self._timer.start()

    def run(self, excuse_assertions: Callable[[], bool] | None = None) -> Ending | None:
        """The script goes on past an `assert` that fails while `excuse_assertions` says so."""
        import torch

        if not torch.cuda.is_available():
            self._move_to_cpu()
        # A script that sets no seed must still give one program.
        torch.manual_seed(0)
        random.seed(0)
        if "numpy" in sys.modules:
            sys.modules["numpy"].random.seed(0)
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        module.__file__ = self.path
        if excuse_assertions is not None:
            self._tree = ast.fix_missing_locations(_ExcusedAssertions().visit(self._tree))
            vars(module)[_EXCUSE] = functools.partial(self._excuse, excuse_assertions)
        sys.argv = [self.name, *self.arguments]
        sys.path.insert(0, os.path.dirname(os.path.realpath(self.path)))
        # It was for our own start, and would keep the script's children from their modules.
        os.environ.pop("PYTHONSAFEPATH", None)
        try:
            exec(compile(self._tree, self.path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                return self.ending(error)
        finally:
            # The time that the reply takes is not the script's.
            if self._timer is not None:
                self._timer.cancel()
        return None

    def ending(self, error: BaseException) -> Ending:
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[0][:160]
        return Ending(cause, self._lines(traceback.walk_tb(error.__traceback__)), error)

    def _excuse(self, applies: Callable[[], bool], line: int) -> bool:
        if applies():
            self.excused.append(line)
        return applies()

    def _lines(self, frames: Iterable[tuple[types.FrameType, int]]) -> tuple[int, ...]:
        return tuple(line for at, line in frames if at.f_code.co_filename == self.path and line)

    def _move_to_cpu(self) -> None:
        mover = CudaToCpu()
        self._tree = ast.fix_missing_locations(mover.visit(self._tree))
        if mover.first_line:
            place = self.place(mover.first_line)
            self.notes.append(f"{place}: there is no GPU here, so the script runs on the CPU")


class _ExcusedAssertions(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        excuse = ast.Call(ast.Name(_EXCUSE, ast.Load()), [ast.Constant(node.lineno)], [])
        node.test = ast.BoolOp(ast.Or(), [node.test, excuse])
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """The script may count on catching the error."""
        return node if node.handlers else self.generic_visit(node)


class CudaToCpu(ast.NodeTransformer):
    """Rewrites the text, because Dynamo would trace any hook that did this at run time."""

    _CHORES = re.compile(r"torch\.cuda\.(synchronize|empty_cache|set_device|init)")

    def __init__(self) -> None:
        self.first_line = 0

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str) and re.fullmatch(r"cuda(:\d+)?", node.value):
            return self._replace(node, ast.Constant("cpu"))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.func, ast.Attribute):
            return node
        if node.func.attr == "cuda":
            return self._replace(
                node, ast.Call(ast.Attribute(node.func.value, "cpu", ast.Load()), [], [])
            )
        if self._CHORES.fullmatch(ast.unparse(node.func)):
            return self._replace(node, ast.Constant(None))
        return node

    def _replace(self, old: ast.expr, new: ast.expr) -> ast.AST:
        self.first_line = self.first_line or old.lineno
        return ast.copy_location(new, old)
