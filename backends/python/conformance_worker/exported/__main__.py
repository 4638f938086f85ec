"""`python -m conformance_worker.exported`: the worker of every compiler in this package."""

from conformance_worker.protocol import Backend, UnavailableError
from conformance_worker.startup import import_torch, run_worker

_OLDEST_TORCH = "2.9"


def start(name: str, options: dict[str, str]) -> Backend:
    import_torch()
    import torch

    if torch.__version__ < _OLDEST_TORCH:
        raise UnavailableError(
            f"it needs PyTorch {_OLDEST_TORCH} or later, and this is {torch.__version__}"
        )
    from conformance_worker.exported.backend import Exported

    return Exported(name, options)


if __name__ == "__main__":
    run_worker(start)
