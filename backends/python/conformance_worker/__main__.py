"""`python -m conformance_worker`: the torch.compile worker."""

from conformance_worker.protocol import Backend
from conformance_worker.startup import import_torch, run_worker


def start(name: str, options: dict[str, str]) -> Backend:
    import_torch()
    from conformance_worker.torch_compile import TorchCompile

    return TorchCompile(name, options)


if __name__ == "__main__":
    run_worker(start)
