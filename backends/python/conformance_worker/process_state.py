"""What a case can leave behind in PyTorch, for the next one to trip over."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.fx.operator_schemas

from conformance_worker import cuda
from conformance_worker.switches import CONFIGS

_DEVICES = ("cpu", "cuda")


@dataclass(frozen=True)
class _Part:
    read: Callable[[], object]
    # None if it cannot be put back safely, as when a live guard object holds it.
    write: Callable[[Any], object] | None = None


def _flushes_subnormals() -> bool:
    return sys.float_info.min / 2 == 0


def _aten_overrides() -> set[str]:
    """Importing a part of PyTorch adds meta kernels, and the first vmap adds its own."""
    lazy = ("/Meta", "/FuncTorchBatched")
    keys = torch.library._impls
    return {key for key in keys if key.startswith("aten/") and not key.endswith(lazy)}


def _module_hooks() -> list[int]:
    hooks = vars(torch.nn.modules.module).items()
    return [len(each) for name, each in hooks if name.startswith("_global_") and each]


def _replaced_functions(owner: object) -> _Part:
    original = {name: value for name, value in vars(owner).items() if callable(value)}
    return _Part(lambda: [name for name in original if vars(owner).get(name) is not original[name]])


def _signatures() -> _Part:
    """FX remembers an operator's signature by its name, which the next case's may have too."""
    cache = getattr(torch.fx.operator_schemas, "_SCHEMA_TO_SIGNATURE_CACHE", {})
    return _Part(
        lambda: any(name.startswith("conformance::") for name, _ in cache), lambda _: cache.clear()
    )


def _config(name: str) -> _Part:
    config = importlib.import_module(name)
    # Other objects may have no equality that survives a copy.
    plain = bool | int | float | str | None
    keys = [key for key in getattr(config, "_config", vars(config)) if not key.startswith("__")]
    keys = [key for key in keys if isinstance(getattr(config, key), plain)]

    def write(values: dict[str, object]) -> None:
        for key, value in values.items():
            if getattr(config, key) != value:
                setattr(config, key, value)

    return _Part(lambda: {key: getattr(config, key) for key in keys}, write)


def _parts() -> dict[str, _Part]:
    native = torch._C
    parts = {
        "grad mode": _Part(torch.is_grad_enabled, torch.set_grad_enabled),
        "default dtype": _Part(torch.get_default_dtype, torch.set_default_dtype),
        "threads": _Part(torch.get_num_threads, torch.set_num_threads),
        "anomaly mode": _Part(torch.is_anomaly_enabled, torch.set_anomaly_enabled),
        "subnormals": _Part(_flushes_subnormals, torch.set_flush_denormal),
        "determinism": _Part(
            torch.are_deterministic_algorithms_enabled, torch.use_deterministic_algorithms
        ),
        "matmul precision": _Part(
            torch.get_float32_matmul_precision, torch.set_float32_matmul_precision
        ),
        "oneDNN": _Part(native._get_mkldnn_enabled, native._set_mkldnn_enabled),
        "view replay": _Part(
            lambda: native._is_view_replay_enabled(), lambda on: native._set_view_replay_enabled(on)
        ),
        "signatures of custom operators": _signatures(),
        "autocast cache": _Part(torch.is_autocast_cache_enabled, torch.set_autocast_cache_enabled),
    }
    # An older release has other functions for each device.
    for device in _DEVICES if hasattr(torch, "get_autocast_dtype") else ():
        for what, read, write in (
            ("autocast", torch.is_autocast_enabled, torch.set_autocast_enabled),
            ("autocast dtype", torch.get_autocast_dtype, torch.set_autocast_dtype),
        ):
            parts[f"{what} on {device}"] = _Part(
                functools.partial(read, device), functools.partial(write, device)
            )
    parts |= {name: _config(name) for name in CONFIGS}
    # These come last, since putting autocast back changes the dispatch keys too.
    return parts | {
        "the GPU": _Part(cuda.is_spoilt),
        "inference mode": _Part(torch.is_inference_mode_enabled),
        "included dispatch keys": _Part(lambda: str(native._dispatch_tls_local_include_set())),
        "excluded dispatch keys": _Part(lambda: str(native._dispatch_tls_local_exclude_set())),
        "dispatch modes": _Part(native._len_torch_dispatch_stack),
        "function modes": _Part(native._len_torch_function_stack),
        "function transforms": _Part(lambda: native._functorch.peek_interpreter_stack() is None),
        "saved tensor hooks": _Part(
            lambda: native._autograd._top_saved_tensors_default_hooks(True) is None
        ),
        "module hooks": _Part(_module_hooks),
        "kernels": _Part(_aten_overrides),
        "functions of torch": _replaced_functions(torch),
        "methods of Tensor": _replaced_functions(torch.Tensor),
        "functions of torch.nn.functional": _replaced_functions(torch.nn.functional),
    }


class ProcessState:
    """PyTorch's modes, settings and registrations, as they are when this is made."""

    def __init__(self) -> None:
        self._parts = _parts()
        self._values: dict[str, object] = {}
        for name, part in self._parts.items():
            # An older release lacks some of them.
            with contextlib.suppress(AttributeError):
                self._values[name] = part.read()

    def restore(self) -> list[str]:
        """Puts back what it can, and names the rest."""
        lasting = []
        for name, value in self._values.items():
            part = self._parts[name]
            if part.read() == value:
                continue
            if part.write is None:
                lasting.append(name)
            else:
                part.write(value)
        return lasting
