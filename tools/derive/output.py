"""The text of the files. generators/samples/samples.h says what their fields mean."""

import json
import math
from collections.abc import Iterable
from typing import Any

import torch

from derive import schemas
from derive.inputs import Input
from derive.probing import Template
from derive.recording import DTYPES, Name
from derive.rows import Row


def _line(key: str, fields: dict[str, Any]) -> str:
    given = {name: value for name, value in fields.items() if value}
    return f"{key}\t{json.dumps(given, separators=(',', ':'))}\n"


def _plain(item: Any) -> str:
    return str(item).removeprefix("torch.")


def _argument(value: Any, names: dict[str, str]) -> Any:
    """As in a case."""
    if isinstance(value, list | tuple):
        return [_argument(item, names) for item in value]
    if isinstance(value, Name):
        return names.get(value.text, value.text)
    if isinstance(value, float) and not abs(value) < 2**63:
        return {"float": value if math.isfinite(value) else str(value)}
    if isinstance(value, complex):
        return {
            "complex": [
                part if math.isfinite(part) else str(part) for part in (value.real, value.imag)
            ]
        }
    tags: dict[type, str] = {
        str: "string",
        torch.dtype: "dtype",
        torch.memory_format: "memory_format",
    }
    return {tags[type(value)]: _plain(value)} if type(value) in tags else value


def _input(item: Input) -> dict[str, Any]:
    values = [int(value) if value.is_integer() else value for value in item.values]
    fields = vars(item) | {"values": _argument(values, {}), "recorded": None}
    fields["dtype"] = None if item.dtype == "own" else _plain(item.dtype)
    return {name: value for name, value in fields.items() if value}


def _letters(dtypes: Iterable[torch.dtype]) -> str:
    found = set(dtypes)
    return "".join(letter for dtype, letter in DTYPES.items() if dtype in found)


def sample_line(name: str, template: Template) -> str:
    sample = template.sample
    names = {old: f"x{place}" for place, old in enumerate(template.inputs)}
    body = []
    for call in sample.calls:
        arguments, keywords = call.written()
        fields = {
            "call": call.op.__name__,
            "args": _argument(arguments, names),
            "kwargs": {key: _argument(value, names) for key, value in keywords.items()},
        }
        for result in call.results:
            if result in sample.live:
                names[result] = f"t{len(names) - len(template.inputs)}"
        fields["results"] = [names.get(result, "_") for result in call.results]
        body.append({key: value for key, value in fields.items() if value})
    return _line(
        name,
        {
            "dtypes": _letters(template.dtypes),
            "sizes": template.letters,
            "rigid": template.rigid,
            "real_gradient": template.real_gradient,
            "inputs": [_input(item) for item in template.inputs.values()],
            "body": body,
        },
    )


def signature_line(op: schemas.Overload, row: Row, seen: dict[str, dict[str, Any]]) -> str:
    """`seen` has the values that each parameter was ever given."""
    parameters = []
    for item in schemas.parameters(op):
        role = schemas.role_of(op, item)
        parameters.append({"name": item.name, "role": role})
        if role == "choice":
            values = [value for _, value in sorted(seen.get(item.name, {}).items())]
            values += schemas.USUAL_CHOICES.get(item.name, []) if len(values) < 2 else []
            parameters[-1]["choices"] = _argument(values, {})
        if "List" in str(item.real_type) and item.has_default_value():
            parameters[-1]["length"] = item.N or 1
    fields = {"op": schemas.program_name(op), "module": row.module, "member": row.member}
    return _line(op.__name__, fields | {"parameters": parameters})


def row_line(row: Row) -> str:
    # Given one element, a kernel may return before it looks at the dtype.
    # And given a dtype, it converts its operand first.
    telling = [
        each
        for each in row.templates
        if any(item.recorded.numel() > 1 for item in each.inputs.values())
        and (len(each.sample.calls) > 1 or "dtype" not in each.sample.calls[0].arguments)
    ]
    dtypes = _letters(dtype for template in telling or row.templates for dtype in template.dtypes)
    parts = {
        schemas.row_name(call.op) for template in row.templates for call in template.sample.calls
    }
    fields = [f'"{row.name}"', f"Group::{row.group}", f'"{dtypes}"', f'"{row.module}"']
    fields += [str(row.member).lower(), f"{{{', '.join(row.traits)}}}"]
    fields.append('"' + "|".join(sorted(parts - {row.name})) + '"')
    return f"{{{', '.join(fields)}}},\n"
