"""Tensors to and from NumPy, for runtimes that take arrays. Reproducers quote this file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch.export import ExportedProgram


def as_array(tensor: torch.Tensor) -> Any:
    """A complex tensor gets a last axis for its two parts."""
    return (torch.view_as_real(tensor) if tensor.is_complex() else tensor).numpy()


def output_examples(program: ExportedProgram) -> list[torch.Tensor]:
    """Fake tensors with the dtypes and sizes of its outputs."""
    values = {node.name: node.meta.get("val") for node in program.graph.nodes}
    return [values[name] for name in program.graph_signature.user_outputs]


def as_outputs(results: Iterable[Any], examples: list[torch.Tensor]) -> list[torch.Tensor]:
    """Copies of arrays or tensors, with pairs of parts joined where the output is complex."""
    tensors = [r.clone() if torch.is_tensor(r) else torch.from_numpy(np.array(r)) for r in results]
    return [
        torch.complex(*tensor.unbind(-1)) if example.is_complex() > tensor.is_complex() else tensor
        for tensor, example in zip(tensors, examples, strict=True)
    ]
