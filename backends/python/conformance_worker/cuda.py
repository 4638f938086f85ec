"""A real GPU, whose errors come late and do not go away."""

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


def is_spoilt() -> bool:
    """After a failed assertion or a wild access, the GPU answers every call with that error."""
    try:
        wait()
    except RuntimeError:
        return True
    return False
