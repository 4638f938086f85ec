"""Compilers that are reached through torch.export.

Each is one file here, named as its back end is, that defines `COMPILER`. They are built on:

- `compiler`: what such a file says of its compiler;
- `function`: a function or a module, exported and compiled for the arguments of each call;
- `excerpt`: the part of those files that a reproducer needs;
- `isolation`: its parts, which a search for a culprit leaves to eager;
- `operators`: which of PyTorch's a compiler lacks;
- `limits`: what torch.export itself cannot do;
- `arrays`: tensors to and from NumPy;
- `shortcuts`: caches that spare a worker PyTorch's repeated work;
- `backend`: the worker.
"""

import importlib
import sys
from typing import TYPE_CHECKING

from conformance_worker.protocol import UnavailableError

if TYPE_CHECKING:
    from conformance_worker.exported.compiler import Compiler

NAMES = (
    *("export", "aoti", "onnx", "tensorrt-passes", "tensorrt"),
    *("openvino", "tvm", "executorch", "iree"),
)


def find_compiler(name: str) -> "Compiler":
    """Raises UnavailableError, with the command that mends it, if it is not installed."""
    try:
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    except ImportError as error:
        raise UnavailableError(
            f"{name} is optional, and {sys.executable} lacks it ({error}). "
            f"`./dev target {name}` installs it, or --python names a Python that has it"
        ) from error
    compiler: Compiler = module.COMPILER
    return compiler
