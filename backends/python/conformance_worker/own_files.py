"""Tells this project's Python files from PyTorch's and the user's."""

import os
import sys

_PACKAGES = ("conformance_worker", "conformance_scripts")


def is_own_file(path: str) -> bool:
    # A package that is not loaded has no frames and no objects to ask about.
    loaded = [sys.modules[name] for name in _PACKAGES if name in sys.modules]
    return any(path.startswith(package.__path__[0] + os.sep) for package in loaded)
