"""Which toolchain builds each case of a worker."""

import contextlib
from collections.abc import Callable

from conformance_worker import vector_isa
from conformance_worker.failures import GENERATED
from conformance_worker.protocol import Announce, Json
from conformance_worker.toolchain import OPTION
from conformance_worker.toolchain.kernels import toolchain


class ToolchainChoice:
    """`prove` compiles and runs a trivial function, and raises if that fails."""

    def __init__(self, prove: Callable[[], None]) -> None:
        self._prove = prove
        self._is_fast = False
        # For the summary of a run.
        self.note = ""

    def start(self, wants_fast: bool, is_usual: bool) -> None:
        """An option can change the stock header, and only the usual one is worth keeping."""
        cache = toolchain().cache
        if wants_fast:
            toolchain().forget()
            with toolchain().fast():
                self._prove()
            self._is_fast = toolchain().was_fast
            if not self._is_fast:
                self.note = f"the stock toolchain builds every kernel: {toolchain().refusal}"
            elif cache.vector_code_builds():
                return
        self._prove_stock()
        if is_usual:
            cache.save(vector_isa.picked_isa() != vector_isa.SCALAR)

    def of(self, program: Json, announce: Announce) -> contextlib.AbstractContextManager[None]:
        if not self._is_fast:
            return contextlib.nullcontext()
        toolchain().forget()
        if program.get("options", {}).get("switches", {}).get(OPTION) == "stock":
            return contextlib.nullcontext()
        return toolchain().fast(lambda: announce("compiled", fast_toolchain=True))

    def account(self, records: list[Json]) -> Json:
        """What to add to the reply for a case."""
        if not self._is_fast:
            return {}
        account = {"fast_toolchain": toolchain().was_fast}
        if toolchain().is_full:
            account["spoils_worker"] = True
        if records and "raised" in records[-1]:
            account["raised_in_compiler"] = GENERATED not in records[-1]["raised"]["trace"]
        # Start-up may have taken an earlier run's word that the stock toolchain works.
        if any(record.get("raised", {}).get("type") == "CppCompileError" for record in records):
            self._prove_stock()
        return account

    def _prove_stock(self) -> None:
        toolchain().forget()
        self._prove()
