"""What stands for a script's call of torch.export: a compiled call on copies of its arguments."""

import copy
from typing import Any

import torch
from torch.utils._pytree import tree_flatten


def copy_of(value: Any) -> Any:
    """`deepcopy` refuses a tensor that has a history."""
    leaves = [leaf for leaf in tree_flatten(value)[0] if isinstance(leaf, torch.Tensor)]
    return copy.deepcopy(value, {id(t): t.detach().clone() for t in leaves if not t.is_leaf})


def compile_keywords(export_options: dict[str, Any]) -> dict[str, Any]:
    return {"dynamic": True} if export_options.get("dynamic_shapes") else {}
