"""Launches a kernel: checks what CUDA would, and runs the blocks one after another."""

import itertools
import operator
import time
from typing import Any

import numpy as np
import torch
import triton.language as tl
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

from conformance_worker.triton_sim import limits
from conformance_worker.triton_sim.compilation import Binary, binary_of
from conformance_worker.triton_sim.faults import IllegalAccessError, KernelError, LaunchError
from conformance_worker.triton_sim.interpreter.language import builder, interpreting
from conformance_worker.triton_sim.interpreter.memory import Memory
from conformance_worker.triton_sim.interpreter.numbers import encode

_MAX_GRID = (2**31 - 1, 65535, 65535)


def install() -> None:
    CachingAutotuner.run = _run


def _run(kernel: CachingAutotuner, *arguments: Any, **_: Any) -> None:
    if kernel.triton_meta.get("launch_cooperative_grid"):
        limits.refuse("the blocks of a cooperative reduction wait for each other")
    binary = binary_of(kernel)
    arguments, grid = kernel._interpret_args_grid(arguments, binary.config)
    try:
        _launch(kernel, binary, arguments, grid)
    except KernelError as error:
        fault = type(error)(f"{error}\n\n{kernel.fn.src}")
    except (limits.NotModelledError, MemoryError):
        raise
    except Exception as error:
        # The real compiler has accepted the kernel, so the gap is the interpreter's.
        limits.refuse(f"Triton's interpreter fails: {error!r}")
    else:
        return
    if isinstance(fault, IllegalAccessError):
        limits.note_illegal_access(fault)
    raise fault


def _launch(kernel: CachingAutotuner, binary: Binary, arguments: Any, grid: Any) -> None:
    if any(map(operator.gt, grid, _MAX_GRID)):
        raise LaunchError(f"CUDA cannot launch a grid of {grid} blocks")
    if 0 in grid:
        return
    memory = Memory()
    values = _bind(kernel, binary, arguments, memory)
    builder.set_grid_dim(*grid)
    with interpreting(memory):
        for z, y, x in itertools.product(*map(range, reversed(grid))):
            start = time.process_time()
            builder.set_grid_idx(x, y, z)
            kernel.fn(**values)
            limits.spend(time.process_time() - start)


def _bind(
    kernel: CachingAutotuner, binary: Binary, arguments: Any, memory: Memory
) -> dict[str, Any]:
    """Each parameter's value, in the type that the kernel was compiled for."""
    meta = kernel.triton_meta
    constants = meta["constants"] | binary.config.kwargs
    names = [parameter.name for parameter in kernel.fn.params if not parameter.is_constexpr]
    if len(names) != len(arguments):
        raise LaunchError(f"a kernel takes {len(names)} arguments, and is given {len(arguments)}")
    values = {name: tl.constexpr(value) for name, value in constants.items()}
    for name, argument in zip(names, arguments, strict=True):
        if name in constants:
            continue
        if binary.is_vectorized:
            _check_alignment(kernel, name, argument)
        values[name] = _parameter(argument, tl.str_to_ty(meta["signature"][name], None), memory)
    return values


def _check_alignment(kernel: CachingAutotuner, name: str, argument: Any) -> None:
    hints = dict(kernel.triton_meta["configs"][0].get((kernel.fn.arg_names.index(name),), ()))
    value = argument.data_ptr() if isinstance(argument, torch.Tensor) else argument
    if (divisor := hints.get("tt.divisibility")) and value % divisor:
        raise IllegalAccessError(
            f"a vectorized kernel was promised a multiple of {divisor} that it is not given\n\n"
            f"That is {name}."
        )


def _parameter(argument: Any, kind: Any, memory: Memory) -> tl.tensor:
    if kind.is_ptr():
        return tl.tensor(memory.map(argument, kind), kind)
    try:
        number = float(argument) if kind.is_floating() else operator.index(argument)
    except TypeError as error:
        raise LaunchError(f"an argument of type {kind} is wrong: {error}") from None
    return tl.tensor(encode(np.array([number]), kind), kind)
