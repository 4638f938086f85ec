"""A real GPU, whose errors come late and do not go away."""

import sys

import torch

EAGER_ASSERTS = "in eager the program ends in a device-side assertion, after which nothing can run"
COMPILED_ASSERTS = "the expected error is a device-side assertion, after which nothing can run"


def make_default() -> None:
    torch.set_default_device("cuda")
    # cuDNN would keep only 10 bits of a float32. reports/script/settings.cpp prints the same.
    torch.backends.cudnn.allow_tf32 = False


def wait() -> None:
    """Raises the error of any kernel that was launched, which a later step would meet instead."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def missing_kernel(error: BaseException | None) -> str | None:
    """A GPU lacks some kernels that the reference has, such as the products of integers."""
    is_missing = isinstance(error, NotImplementedError) and " not implemented for " in str(error)
    return str(error) if is_missing and torch.cuda.is_initialized() else None


def recycles_outputs() -> bool:
    """CUDA graphs say that a later call may take the memory of an earlier one's outputs."""
    trees = sys.modules.get("torch._inductor.cudagraph_trees")
    return (
        trees is not None
        and torch.cuda.is_initialized()
        and trees.get_manager(torch.cuda.current_device(), create_if_none_exists=False) is not None
    )


def is_spoilt() -> bool:
    """After a failed assertion or a wild access, the GPU answers every call with that error."""
    try:
        wait()
    except RuntimeError:
        return True
    return False
