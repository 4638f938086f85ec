"""Tells the user's own code from that of Python, PyTorch, other libraries and this project."""

import os
import sys
import sysconfig

import torch
from conformance_worker.own_files import is_own_file

# It is not among the installed packages if it was built in a checkout.
PYTORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# These compile for their own ends, as torch.cond does.
_COMPILING_MODULES = ("torch._", "torch.nn.attention", "torch.export")


def file_of(owner: object) -> str:
    """The file that defines a module or a class, or an empty string."""
    module = sys.modules.get(owner.__module__) if isinstance(owner, type) else owner
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


def is_users(file: str) -> bool:
    is_installed = file.startswith((_STANDARD_LIBRARY, PYTORCH_FOLDER, "<")) or "-packages/" in file
    return bool(file) and not is_installed and not is_own_file(file)


def is_called_by_torch(wrappers: int = 0) -> bool:
    """Whether PyTorch itself has called the function that asks, through that many wrappers."""
    caller = sys._getframe(2 + wrappers).f_globals.get("__name__", "")
    return bool(caller == "torch" or caller.startswith(_COMPILING_MODULES))
