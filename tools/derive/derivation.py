"""From the entries of PyTorch's tables to rows, each with its samples."""

import collections
import contextlib
import random
from typing import Any

import torch

from derive import schemas
from derive.inputs import Ranges, note_ranges
from derive.probing import Template
from derive.recording import Sample, record
from derive.rows import Row, operator_row
from derive.schemas import Unusable
from derive.selection import select
from derive.sources import Entry

# One of each kind, and none that indices have.
_RECORDED_IN = (
    (torch.float64, torch.float32),
    (torch.complex128, torch.complex64),
    (torch.int32, torch.int64),
)
_SAMPLES_OF_AN_OPERATOR = 8
_SAMPLES_OF_A_COMPOSITION = 4


def _stands_alone(sample: Sample) -> bool:
    """Whether it is one call, and makes sense without others."""
    op = sample.calls[0].op
    is_helpless = schemas.is_uninitialised(op) or torch.Tag.inplace_view in op.tags
    return len(sample.calls) == 1 and not is_helpless


class Derivation:
    def __init__(self) -> None:
        self.operators: dict[str, list[Template]] = collections.defaultdict(list)
        # By the entry's name and group.
        self.compositions: dict[tuple[str, str], list[Template]] = collections.defaultdict(list)
        # For each overload and parameter, the values that any sample gave it, by their text.
        self.seen: dict[Any, dict[str, dict[str, Any]]] = collections.defaultdict(dict)
        self._neural: dict[str, bool] = {}

    def add(self, entry: Entry) -> str:
        """Says how the entry is reached, or why it is not."""
        reasons: collections.Counter[str] = collections.Counter()
        kept: list[Template] = []
        for kind in _RECORDED_IN:
            dtype = next((dtype for dtype in kind if dtype in entry.dtypes), None)
            # One call is the same in any dtype, and is tried in all of them.
            is_covered = all(len(each.sample.calls) == 1 for each in kept)
            if dtype is not None and not (
                is_covered and any(dtype in each.dtypes for each in kept)
            ):
                kept += self._templates(entry, dtype, reasons)
        if not kept:
            reason = reasons.most_common(1)[0][0] if reasons else "it has no sample for a CPU"
            return f"missing\t{reason}"
        for template in kept:
            self._file(entry, template)
        direct = {
            schemas.row_name(each.sample.calls[0].op) for each in kept if _stands_alone(each.sample)
        }
        is_direct = entry.name in direct or all(_stands_alone(each.sample) for each in kept)
        return (
            f"operator\t{' '.join(sorted(direct))}" if is_direct else f"composition\t{entry.name}"
        )

    def reach(self, entry: Entry, found: str) -> str:
        """What `add` found, unless a module has since given the operator a sample."""
        is_late = found.endswith("too large") and entry.name in self.operators
        return f"operator\t{entry.name}" if is_late else found

    def _templates(
        self, entry: Entry, dtype: torch.dtype, reasons: collections.Counter[str]
    ) -> list[Template]:
        random.seed(0)
        torch.manual_seed(0)
        samples: list[Sample] = []
        ranges: Ranges = {}
        with torch.inference_mode():
            for call in entry.calls(dtype):
                try:
                    samples.append(record(call, dtype))
                except Unusable as reason:
                    reasons[str(reason)] += 1
                except Exception as error:
                    reasons["it raises: " + str(error).partition("\n")[0][:80]] += 1
        for sample in samples:
            note_ranges(sample, ranges)
            self._note_choices(sample)
        singles = [sample for sample in samples if len(sample.calls) == 1]
        longer = [sample for sample in samples if len(sample.calls) > 1]
        templates = []
        for sample in select(singles, _SAMPLES_OF_AN_OPERATOR) + select(
            longer, _SAMPLES_OF_A_COMPOSITION
        ):
            try:
                templates.append(Template(sample, ranges))
            except Unusable as reason:
                reasons[str(reason)] += 1
        return templates

    def _note_choices(self, sample: Sample) -> None:
        for call in sample.calls:
            for name, value in call.arguments.items():
                if isinstance(value, int | float | str | torch.memory_format):
                    values = self.seen[call.op].setdefault(name, {})
                    if len(values) < 12:
                        values[str(value)] = value

    def _file(self, entry: Entry, template: Template) -> None:
        calls = template.sample.calls
        for call in calls:
            is_neural = entry.title.startswith("nn.") or schemas.aten_name(call.op).startswith(
                "native_"
            )
            self._neural.setdefault(schemas.row_name(call.op), is_neural and len(calls) == 1)
        if _stands_alone(template.sample) and entry.group == "Composed":
            self.operators[schemas.row_name(calls[0].op)].append(template)
        if len(calls) > 1 or schemas.row_name(calls[0].op) != entry.name:
            self.compositions[entry.name, entry.group].append(template)

    def rows(self) -> tuple[list[Row], list[Row]]:
        """The operators and the compositions."""
        parts: dict[str, list[Sample]] = collections.defaultdict(list)
        for templates in self.compositions.values():
            for part in (part for each in templates for part in each.recorded.parts()):
                if _stands_alone(part):
                    parts[schemas.row_name(part.calls[0].op)].append(part)
        for name, samples in parts.items():
            known = {
                given for each in self.operators.get(name, []) for given in _given(each.sample)
            }
            novel = [sample for sample in samples if _given(sample) - known]
            for sample in select(novel, _SAMPLES_OF_A_COMPOSITION):
                with contextlib.suppress(Unusable):
                    ranges: Ranges = {}
                    note_ranges(sample, ranges)
                    # Only now, since a row must not be left without samples.
                    template = Template(sample, ranges)
                    self.operators[name].append(template)
        # `empty` is then filled, and `resize_` is given a copy.
        for (name, _), templates in self.compositions.items():
            if name not in self.operators and any(name in _calls(each) for each in templates):
                self.operators[name] = [each for each in templates if name in _calls(each)]
        compositions = [
            Row(name, usable, group)
            for (name, group), templates in sorted(self.compositions.items())
            if group
            and name not in self.operators
            and (usable := [each for each in templates if _calls(each) <= self.operators.keys()])
        ]
        operators = [
            operator_row(name, templates, self._neural.get(name, False))
            for name, templates in sorted(self.operators.items())
        ]
        return operators, compositions


def _given(sample: Sample) -> set[tuple[Any, str]]:
    call = sample.calls[0]
    return {(call.op, name) for name, value in call.arguments.items() if value is not None}


def _calls(template: Template) -> set[str]:
    return {schemas.row_name(call.op) for call in template.sample.calls}
