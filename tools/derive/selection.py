"""Keeps the few samples of an entry that between them show the most."""

from collections.abc import Iterator
from typing import Any

from derive.recording import Name, Sample, leaves


def _kind(value: Any, sample: Sample) -> Any:
    if isinstance(value, Name):
        tensor = sample.values[value.text]
        return tensor.dim(), tensor.dtype
    if isinstance(value, list):
        return "list", min(len(value), 3)
    return max(-1, min(value, 2)) if type(value) is int else type(value) is float or str(value)


def _traits(sample: Sample) -> Iterator[Any]:
    for call in sample.calls:
        for item in call.op._schema.arguments:
            value = call.arguments.get(item.name)
            yield call.op, item.name, _kind(value, sample)
            # Giving an argument at all counts for more than any one of its values.
            yield from ((call.op, item.name, count) for count in "abc" if value is not None)


def _is_full(sample: Sample) -> bool:
    return all(sample.values[name].numel() > 0 for name in sample.inputs())


def _richness(sample: Sample) -> tuple[int, int]:
    """Different sizes tell axes apart, and small tensors are quick."""
    tensors = [sample.values[name] for name in sample.inputs()]
    sizes = {size for size in leaves([list(tensor.shape) for tensor in tensors]) if size > 1}
    return len(sizes), -sum(tensor.numel() for tensor in tensors)


def select(samples: list[Sample], count: int) -> list[Sample]:
    # The generator makes empty tensors at a rate of its own.
    pool = [sample for sample in samples if _is_full(sample)] or samples
    left = [(set(_traits(sample)), sample) for sample in sorted(pool, key=_richness, reverse=True)]
    chosen: list[Sample] = []
    while left and len(chosen) < count:
        shown, best = max(left, key=lambda pair: len(pair[0]))
        chosen.append(best)
        left = [(rest, sample) for traits, sample in left if (rest := traits - shown)]
    return chosen
