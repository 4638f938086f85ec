"""Which vector instructions Inductor's C++ uses."""

import os
import subprocess
from typing import Any

SCALAR = "none (scalar code)"


def picked_isa() -> str:
    try:
        from torch._inductor.cpu_vec_isa import pick_vec_isa
    except ImportError:
        from torch._inductor.codecache import pick_vec_isa
    isa = pick_vec_isa()
    return str(isa) if isa else SCALAR


def shorten_probes(proven: bool) -> None:
    """Spares Inductor most of the half minute that it takes to choose an instruction set.

    For each extension that the processor has, it builds a library and loads it in a new Python.
    The first success shows that vector code builds and links. After that, an extension only needs
    a compiler that knows its flags.
    """
    try:
        from torch._inductor.cpp_builder import get_cpp_compiler
        from torch._inductor.cpu_vec_isa import VecISA

        build_and_load = VecISA.check_build
    except (ImportError, AttributeError):
        return

    def check_build(isa: Any, code: str) -> bool:
        nonlocal proven
        if not proven:
            proven = bool(build_and_load(isa, code))
            return proven
        flags = ["-fsyntax-only", "-xc++", *isa.build_arch_flags().split()]
        command = [get_cpp_compiler(), *flags, os.devnull]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    VecISA.check_build = check_build
