"""`python -m conformance_worker`: the torch.compile worker."""

import faulthandler
import sys
import warnings

from conformance_worker.protocol import Backend, serve
from conformance_worker.startup import import_torch


def start(name: str, options: dict[str, str]) -> Backend:
    import_torch()
    from conformance_worker.torch_compile import TorchCompile

    return TorchCompile(name, options)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # A death by a signal leaves Python's stack in the log.
    faulthandler.enable(all_threads=False)
    sys.exit(serve(start))
