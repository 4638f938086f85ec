"""AOTInductor: a package is built, loaded and run."""

import contextlib
import tempfile
from collections.abc import Iterator

import torch
import torch._inductor
from torch.export import ExportedProgram

from conformance_worker import switches, vector_isa
from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function
from conformance_worker.protocol import Announce, Json
from conformance_worker.toolchain import OPTION, asks_for_stock
from conformance_worker.toolchain.kernels import toolchain
from conformance_worker.toolchain.packages import fast_packages


def packaged(program: ExportedProgram) -> Function:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        path = torch._inductor.aoti_compile_and_package(
            program, package_path=f"{folder}/model.pt2", inductor_configs={"fallback_random": True}
        )
        model: Function = torch._inductor.aoti_load_package(path)
    return model


# A package always has the C++ wrapper.
_SETTINGS = {
    name: setting
    for name, setting in switches.setting_names("aoti").items()
    if setting.startswith("torch._inductor.") and name != "cpp_wrapper"
}
_CACHE = toolchain().cache


@contextlib.contextmanager
def configured(chosen: Json, announce: Announce) -> Iterator[Json]:
    """Inductor's switches, and the fast toolchain unless the stock one is asked for."""
    answer: Json = {}

    def note_fast_build() -> None:
        answer["fast_toolchain"] = True
        announce("compiled", **answer)

    values = switches.parse_switches({name: chosen[name] for name in chosen.keys() & _SETTINGS})
    with switches.configured(values), contextlib.ExitStack() as stack:
        if not asks_for_stock(chosen):
            stack.enter_context(fast_packages(_CACHE.folder, note_fast_build))
        yield answer


COMPILER = Compiler(
    layers={"aoti": packaged},
    promises={"input_writes": True},
    declaration={
        "options": [*_SETTINGS, OPTION],
        # The stock toolchain first precompiles two headers, and a case may build several packages.
        "time_limit": 300,
        "environment": {"vector ISA": vector_isa.picked_isa()},
        "reports": {"tracker": "pytorch", "settings": _SETTINGS},
        "reproducer_variables": {"TORCHINDUCTOR_COMPILE_THREADS": "1"},
    },
    surroundings=configured,
)
