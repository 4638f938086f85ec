"""What the simulator cannot model. Such a case is `unsupported`, and never a finding."""

import functools
import re
from dataclasses import dataclass
from typing import NoReturn

from conformance_worker.triton_sim.faults import IllegalAccessError

# Well within a case's time limit, past which the interpreter's slowness would count as a hang.
MAX_SECONDS = 30.0

_TIMES_KERNELS = "it times kernels on the GPU"
_SETTINGS = {
    "cpp_wrapper": "the C++ wrapper links with CUDA",
    "triton.cudagraphs": "CUDA graphs need a GPU",
    "max_autotune": _TIMES_KERNELS,
    "max_autotune_gemm": _TIMES_KERNELS,
    "benchmark_fusion": _TIMES_KERNELS,
    "benchmark_combo_kernel": _TIMES_KERNELS,
    "triton.multi_kernel": _TIMES_KERNELS,
    "triton.autotune_at_compile_time": _TIMES_KERNELS,
}

# How PyTorch and Triton say that something has reached past the pretence.
_NO_GPU = re.compile(
    "not compiled with CUDA enabled|not linked with support for cuda|Cannot initialize CUDA"
    "|with arguments from the 'CUDA' backend|No CUDA GPUs|no NVIDIA driver|0 active drivers"
    "|'torch._C' has no attribute '_cuda_"
)


class NotModelledError(Exception):
    pass


@dataclass
class Log:
    """Exceptions do not tell all that has happened: the program may catch one, or expect one."""

    refusal: str | None = None
    illegal_access: IllegalAccessError | None = None
    seconds: float = 0.0


_log = Log()


def take_log() -> Log:
    """What has happened since it was last taken."""
    global _log
    taken, _log = _log, Log()
    return taken


def refuse(reason: str) -> NoReturn:
    _log.refusal = _log.refusal or reason
    raise NotModelledError(reason)


def note_illegal_access(error: IllegalAccessError) -> None:
    _log.illegal_access = error


def hear(error: BaseException | None) -> None:
    while error is not None:
        if found := _NO_GPU.search(str(error)):
            _log.refusal = _log.refusal or f"it asks for a real GPU: {found[0]}"
        error = error.__cause__ or error.__context__


def spend(seconds: float) -> None:
    _log.seconds += seconds
    if _log.seconds > MAX_SECONDS:
        refuse(f"its kernels take more than {MAX_SECONDS:g} s on Triton's interpreter")


def check_settings(config: object) -> None:
    for name, reason in _SETTINGS.items():
        if functools.reduce(getattr, name.split("."), config):
            refuse(f"{name} is not simulated: {reason}")
