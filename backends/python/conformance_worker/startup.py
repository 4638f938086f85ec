"""Starts a worker, and imports the PyTorch under test."""

import faulthandler
import os
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from conformance_worker.protocol import Backend, UnavailableError, serve

# PyTorch reads these on import.
_SETTINGS = {
    # A campaign runs one worker per core.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    # A short script never fills SymPy's usual cache, and a long-lived worker should not either.
    "SYMPY_CACHE_SIZE": "20000",
    "TORCH_DYNAMO_AUTOMATIC_DYNAMIC_LOCAL_PGO": "0",
}


def run_worker(start: Callable[[str, dict[str, str]], Backend]) -> NoReturn:
    warnings.simplefilter("ignore")
    # A death by a signal leaves Python's stack in the log.
    faulthandler.enable(all_threads=False)
    sys.exit(serve(start))


def import_torch() -> None:
    os.environ.update(_SETTINGS)
    # Python 3.10 ignores PYTHONSAFEPATH, and the caller's folder may be a PyTorch checkout.
    if not hasattr(sys.flags, "safe_path") and sys.path[0] == os.getcwd():
        del sys.path[0]
    try:
        import torch
    except ImportError as error:
        raise UnavailableError(f"{sys.executable} cannot import torch: {error}") from error
    if not hasattr(torch, "compile"):
        raise UnavailableError(f"PyTorch {torch.__version__} has no torch.compile")
