"""The output of PyTorch's `collect_env`, fit to publish."""

import contextlib
import functools
import getpass
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from unittest import mock

# For each program that it asks. `nvidia-smi` hangs on a sick driver.
_TIME_LIMIT = 5

_RELEVANT_PACKAGE = re.compile(r"torch|triton|numpy|optree|onnx|mkl|magma|cuda|nvidia|nccl")
_FOLDER = re.compile(r"(?<![\w/.])/(?:[^\s/]+/)+")


@functools.cache
def collect_env() -> str:
    """Empty if it cannot be had: a report is still worth writing then."""
    try:
        return anonymous(_collect())
    except Exception as error:
        print(f"collect_env failed: {error!r}", file=sys.stderr)
        return ""


def anonymous(text: str) -> str:
    """Cuts each absolute path down to its last name, and takes out the host's and user's names."""
    text = _FOLDER.sub("", text)
    names = {platform.node(): "HOST", platform.node().partition(".")[0]: "HOST"}
    # A container's user may have no name.
    with contextlib.suppress(KeyError, OSError):
        names[getpass.getuser()] = "USER"
    for name, stand_in in names.items():
        if name:
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", stand_in, text)
    return text


def _collect() -> str:
    from torch.utils import collect_env as module

    # `pip list` and `conda list` take seconds, and conda would list whichever environment is
    # active, with the addresses of its channels. Asking how CUDA loads modules would start CUDA.
    stand_ins = {
        "run": _run,
        "get_pip_packages": lambda *_: ("pip3", _relevant(_pip_packages())),
        "get_conda_packages": lambda *_: _relevant(_conda_packages()),
        "get_cuda_module_loading_config": lambda: os.environ.get("CUDA_MODULE_LOADING", "N/A"),
    }
    with mock.patch.dict(vars(module), stand_ins):
        return str(module.get_pretty_env_info())


def _run(command: str | list[str]) -> tuple[int, str, str]:
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            capture_output=True,
            errors="replace",
            timeout=_TIME_LIMIT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return 1, "", type(error).__name__
    return done.returncode, done.stdout.strip(), done.stderr.strip()


def _pip_packages() -> Iterable[str]:
    return (f"{package.name}=={package.version}" for package in metadata.distributions())


def _conda_packages() -> Iterable[str]:
    records = Path(sys.prefix, "conda-meta").glob("*.json")
    return (" ".join(record.stem.rsplit("-", 2)) for record in records)


def _relevant(packages: Iterable[str]) -> str:
    return "\n".join(sorted(set(filter(_RELEVANT_PACKAGE.search, packages))))
