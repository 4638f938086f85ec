"""`python -m conformance_worker`: the torch.compile worker."""

import os
import sys
import warnings

from conformance_worker.protocol import Backend, UnavailableError, serve

# PyTorch reads these on import.
_SETTINGS = {
    # A campaign runs one worker per core.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    # A cached graph would hide a compile. Compiled C++ stays cached, as its key is its whole text.
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
    "TORCH_DYNAMO_AUTOMATIC_DYNAMIC_LOCAL_PGO": "0",
}


def start(name: str, options: dict[str, str]) -> Backend:
    try:
        import torch
    except ImportError as error:
        raise UnavailableError(f"{sys.executable} cannot import torch: {error}") from error
    if not hasattr(torch, "compile"):
        raise UnavailableError(f"PyTorch {torch.__version__} has no torch.compile")

    from conformance_worker.torch_compile import TorchCompile

    return TorchCompile(name, options)


if __name__ == "__main__":
    os.environ.update(_SETTINGS)
    warnings.simplefilter("ignore")
    sys.exit(serve(start))
