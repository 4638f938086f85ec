"""What a script gets for a module from a torch.compile that runs it eagerly."""

from collections.abc import Callable
from typing import Any

import torch


class CompiledModule(torch.nn.Module):  # type: ignore[misc]
    """Stands in for Dynamo's OptimizedModule."""

    def __init__(self, module: torch.nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self._orig_mod = module
        self.forward = call

    def __len__(self) -> int:
        return len(self._orig_mod)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        module = self._modules.get("_orig_mod")
        return module if name == "_orig_mod" else getattr(module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("_orig_mod", "forward"):
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)
