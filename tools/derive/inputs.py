"""What a sample asks of each input, read from the values that its table gave it."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import torch

from derive import schemas
from derive.recording import Sample

# Operators whose results are no better than their matrix's condition.
_FACTORIZES = re.compile(
    r"_solve|inverse|cholesky|svd|geqrf|ormqr|det$|^_?lu_|^linalg_(p?inv|qr|eig|lu|ldl|lstsq|cond|polar|.*rank|.*sqrt)"
)
_SORTED = ("sorted_sequence", "boundaries", "bins")
# Eager checks these against their bounds. Other integers, such as pivots and offsets, are kept.
_INDICES = ("index", "indices", "target", "self")

Ranges = dict[tuple[Any, str], tuple[float, float]]


@dataclass
class Input:
    """The fields are those of `SampleInput` in generators/samples/samples.h."""

    recorded: torch.Tensor
    # Integers, and the letters of those that are free to change.
    sizes: list[int | str]
    # "own", "real" for the parts of that, or a dtype that is always the same.
    dtype: Any
    domain: str = ""
    below: int = 0
    distinct: bool = False
    values: list[float] = field(default_factory=list)
    written: bool = False
    constant: bool = False

    def make(self, own: torch.dtype, letters: dict[str, int]) -> torch.Tensor:
        sizes = [letters[size] if isinstance(size, str) else size for size in self.sizes]
        dtype = {"own": own, "real": own.to_real()}.get(self.dtype, self.dtype)
        if self.values:
            return torch.tensor(self.values).view(sizes).to(dtype)
        if self.below:
            return (torch.arange(math.prod(sizes)) % self.below).view(sizes).to(dtype)
        low, high = {"probability": (0.1, 0.9), "unit": (0.1, 0.9)}.get(self.domain, (2.5, 4))
        values = torch.empty(sizes).uniform_(low, high)
        if self.domain in ("invertible", "positive_definite"):
            values = torch.full(sizes, 0.1) + 3 * torch.eye(*sizes[-2:])
        return values.to(dtype)


def factorizes(op: schemas.Overload) -> bool:
    return bool(_FACTORIZES.search(schemas.aten_name(op)))


def note_ranges(sample: Sample, ranges: Ranges) -> None:
    """Widens the range of each parameter to hold what the sample gives it."""
    for name, (call, parameter) in sample.inputs().items():
        tensor = sample.values[name]
        if tensor.is_floating_point() and tensor.numel() > 0:
            low, high = ranges.get((call.op, parameter), (math.inf, -math.inf))
            least, greatest = map(float, tensor.aminmax())
            ranges[call.op, parameter] = min(low, least), max(high, greatest)


def _domain(low: float, high: float) -> str:
    if low >= 0 and low < high:
        return "above_one" if low >= 1 else "probability" if high <= 1 else "positive"
    return "unit" if -1 <= low < high <= 1 else ""


def _is_sum_of_squares(sample: Sample, tensor: torch.Tensor) -> bool:
    """Or another part of an optimizer's state that is never negative, such as a count."""
    is_step = sum(not call.results for call in sample.calls) > 2
    parts = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    return is_step and parts.is_floating_point() and bool((parts >= 0).all())


def describe(sample: Sample, name: str, ranges: Ranges) -> Input:
    call, parameter = sample.inputs()[name]
    tensor = sample.values[name]
    dtype = {sample.dtype.to_real(): "real", sample.dtype: "own"}.get(tensor.dtype, tensor.dtype)
    found = Input(tensor, list(tensor.shape), dtype)
    readers = [
        (each, place) for each in sample.calls for read, place in each.reads() if read == name
    ]
    found.written = any(
        place.startswith("running_") or (place == "self" and not each.results)
        for each, place in readers
    )
    if _is_sum_of_squares(sample, tensor):
        # No domain keeps the parts of a complex number positive.
        found.values = tensor.real.flatten().tolist() if tensor.is_complex() else []
        found.domain = "positive"
        return found
    if tensor.numel() == 0 or tensor.dtype == torch.bool or (parameter == "self" and found.written):
        return found
    numbers = tensor.real.flatten().double()
    is_integer = not (tensor.is_floating_point() or tensor.is_complex()) and dtype != "own"
    is_label = parameter == "target" and bool((numbers == numbers.round()).all())
    if parameter in _SORTED:
        # These stay in order in every dtype.
        ranks = numbers.unique(return_inverse=True)[1]
        found.values = [round(2.5 * rank / len(numbers), 3) for rank in ranks.tolist()]
    elif (
        is_integer
        and parameter in _INDICES
        and numbers.min() >= 0
        and not schemas.is_unchecked(call.op)
    ):
        found.below = int(numbers.max()) + 1
        found.distinct = tensor.dim() > 0 and bool((tensor.sort().values.diff() != 0).all())
    elif is_integer or is_label or name in sample.constants:
        found.values = numbers.tolist()
    elif tensor.dim() >= 2 and any(factorizes(each.op) for each, _ in readers):
        hermitian = tensor.shape[-1] == tensor.shape[-2] and torch.allclose(tensor, tensor.mH)
        found.domain = "positive_definite" if hermitian else "invertible"
    elif parameter in ("var", "running_var"):
        found.domain = "positive"
    elif parameter == "random_samples":
        found.domain = "probability"
    else:
        found.domain = _domain(*ranges.get((call.op, parameter), (0, 0)))
    return found
