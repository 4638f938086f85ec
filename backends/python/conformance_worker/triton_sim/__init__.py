"""The back end `triton-sim`: Inductor's code for an H100, run and checked without a GPU.

`device` makes Inductor believe in the GPU, `wrapper` puts its host code back on the CPU,
`compilation` builds each kernel for sm_90, and `launch` runs it on the `interpreter`. `faults` has
what they can find, and `limits` what they cannot model.
"""

import functools
import importlib.util
import os
import sys

from conformance_worker.protocol import Json, UnavailableError

NAME = "triton-sim"

_OLDEST_RELEASE = "2.12.1"


def lack() -> str | None:
    import torch

    if torch.__version__ < _OLDEST_RELEASE:
        return f"PyTorch {torch.__version__} is older than {_OLDEST_RELEASE}"
    return None if importlib.util.find_spec("triton") else f"{sys.executable} lacks Triton"


def hide_gpus() -> None:
    """A real one would answer some of Inductor's questions, and draw a script's random numbers."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


@functools.cache
def install() -> None:
    """From now on the back end `inductor` is the simulated one, in this whole process."""
    if reason := lack():
        raise UnavailableError(f"{reason}; `./dev target {NAME}` installs what {NAME} needs")
    hide_gpus()
    # Kernels must stay fit for the compiler, so the interpreter is on only during a launch.
    os.environ.pop("TRITON_INTERPRET", None)
    from conformance_worker.triton_sim import compilation, device, launch, wrapper

    for part in (device, wrapper, compilation, launch):
        part.install()


def declaration() -> Json:
    import triton

    return {
        "environment": {"triton": triton.__version__, "device": "NVIDIA H100, simulated"},
        "reports": {
            "remark": "on a simulated H100",
            "simulator": "conformance_scripts.simulation",
            "peers": {"inductor": "Inductor's C++ back end, on the CPU"},
        },
    }
