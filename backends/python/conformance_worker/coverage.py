"""The lines of PyTorch's compiler that run. Each reports once, so this costs almost nothing."""

import os
import sys
from types import CodeType

import torch

from conformance_worker.protocol import UsageError

_PACKAGES = ("_decomp", "_dynamo", "_functorch", "_inductor", "_prims", "_refs", "_subclasses")


class Coverage:
    def __init__(self) -> None:
        if sys.version_info < (3, 12):
            raise UsageError("line coverage needs Python 3.12 or later under test")
        self._root = os.path.dirname(os.path.dirname(torch.__file__)) + os.sep
        self._prefixes = tuple(os.path.join(self._root, "torch", name) for name in _PACKAGES)
        self._lines: list[str] = []
        monitoring = sys.monitoring
        monitoring.use_tool_id(monitoring.COVERAGE_ID, "conformance")
        monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, self._on_line)
        monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
        torch._dynamo.eval_frame.skip_code(self._on_line.__code__)

    def take(self) -> list[str]:
        """The lines that ran for the first time since the last call, as `FILE:NUMBER`."""
        lines, self._lines = self._lines, []
        return lines

    def _on_line(self, code: CodeType, line: int) -> object:
        if code.co_filename.startswith(self._prefixes):
            self._lines.append(f"{code.co_filename.removeprefix(self._root)}:{line}")
        return sys.monitoring.DISABLE
