"""Keeps an edited script from changing files that the user's script leaves alone.

An edit that turns `rmtree(join(home, "runs"))` into `rmtree(home)` must do no harm. This guards
against such accidents in the user's own code. It is no sandbox.
"""

import os
import sys
import sysconfig
import tempfile
import types
from collections.abc import Callable
from typing import Any

import torch

# Python's audit events, each with the number of its first arguments that are paths.
_FILE_EVENTS = {
    **dict.fromkeys(("open", "os.remove", "os.rmdir", "os.truncate", "os.chmod"), 1),
    **dict.fromkeys(("os.mkdir", "shutil.rmtree", "torch.save"), 1),
    **dict.fromkeys(("os.rename", "shutil.move"), 2),
}
_PROGRAM_EVENTS = {"os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"}
_EVENTS = _FILE_EVENTS.keys() | _PROGRAM_EVENTS
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def allow_only(effects: list[str]) -> None:
    def check(effect: str) -> None:
        if effect not in effects:
            # The script could catch an exception.
            os._exit(1)

    listen(check)


def listen(hear: Callable[[str], None]) -> None:
    temporary = os.path.realpath(tempfile.gettempdir()) + os.sep
    save = torch.save

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or _is_harmless(event, arguments):
            return
        caller = sys._getframe(2 if event == "torch.save" else 1)
        if _is_in_library(caller):
            return
        if event in _PROGRAM_EVENTS:
            hear(f"{event} {arguments[:2]}")
        for path in arguments[: _FILE_EVENTS.get(event, 0)]:
            if isinstance(path, str | bytes | os.PathLike):
                place = os.path.realpath(os.fsdecode(path))
                if not place.startswith((temporary, "/dev/")):
                    hear(f"{event} {place}")

    def audited_save(obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
        sys.audit("torch.save", f)
        return save(obj, f, *args, **kwargs)

    # It opens its file in C++, unheard.
    torch.save = audited_save
    sys.addaudithook(audit)


def _is_harmless(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "open":
        return not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    # These are the steps of an rmtree, which has been heard as a whole.
    return event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1)


def _is_in_library(frame: types.FrameType | None) -> bool:
    """Whether an installed package or an import is at work, as when Inductor builds a kernel."""
    while frame is not None:
        file = frame.f_code.co_filename
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if "-packages/" in file or package in ("torch", "conformance_worker"):
            return True
        if "importlib" in file or package == "conformance_scripts":
            return True
        if not file.startswith((_STANDARD_LIBRARY, "<frozen")):
            return False
        frame = frame.f_back
    return True
