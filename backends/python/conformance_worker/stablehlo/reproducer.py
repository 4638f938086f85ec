"""A script that shows one module going wrong, and needs only its compiler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance_worker.protocol import Json

_SCRIPT = '''"""{runtime.name} {symptom} this module. Seen with {runtime.release}."""

from math import inf, nan  # noqa: F401
{runtime.source}

MODULE = """
{module}"""

inputs = [
{inputs}]
outputs = execute(MODULE, inputs)
{check}'''


@dataclass(frozen=True)
class Runtime:
    name: str
    release: str
    # Compiles a module, and runs it on NumPy's arrays.
    execute: Callable[[str, list[Any]], list[Any]]
    # Python that defines `execute`, imports NumPy as `np`, and needs nothing of this project.
    source: str


@dataclass
class Launch:
    module: str
    inputs: list[Any]
    # None if the compiler or its runtime raised.
    outputs: list[Any] | None = None
    # From the embedded compiler's interpreter.
    expected: list[Any] = field(default_factory=list)


def reproducer(launches: list[Launch], judgement: Json, runtime: Runtime) -> str:
    launch, check = launches[-1], ""
    differences = [item for launch in launches for item in _differences(launch, judgement)]
    if launch.outputs is not None and differences:
        _, launch, check = max(differences, key=lambda item: item[0])
    return _SCRIPT.format(
        symptom="miscompiles" if check else "fails on",
        runtime=runtime,
        module=launch.module,
        inputs="".join(f"    {_array(array)},\n" for array in launch.inputs),
        check=check,
    )


def _differences(launch: Launch, judgement: Json) -> list[tuple[float, Launch, str]]:
    """Each output's worst element, with its rank. The one that was judged wrong outranks all."""
    elements = judgement.get("discrepancy", {}).get("elements", [])
    judged = [abs(_number(element["compiled"])) for element in elements]
    found = []
    for index, pair in enumerate(zip(launch.outputs or [], launch.expected, strict=False)):
        got, wanted = (array.ravel().astype(np.complex128) for array in pair)
        with np.errstate(all="ignore"):
            gaps = np.abs(got - wanted)
            ranks = np.nan_to_num(gaps / (np.abs(got) + np.abs(wanted)), nan=1)
        ranks = ranks + np.isin(np.abs(got), judged) * 2
        ranks[(pair[0] == pair[1]).ravel() | (np.isnan(got) & np.isnan(wanted))] = -1
        if ranks.size == 0 or ranks.max() < 0:
            continue
        place = int(ranks.argmax())
        value = pair[1].ravel()[place].item()
        # Where the gap is not finite, any result near the right one will do.
        bound = (
            gaps[place] / 2
            if np.isfinite(gaps[place])
            else np.nan_to_num(abs(value), posinf=0) / 64
        )
        check = (
            f"result = outputs[{index}].ravel()[{place}].item()\n"
            f"np.testing.assert_allclose(result, {_literal(value)}, rtol=0, atol={bound:.3g})\n"
        )
        found.append((float(ranks[place]), launch, check))
    return found


def _number(value: Any) -> complex:
    if not isinstance(value, dict):
        return complex(value)
    return complex(*map(float, value["complex"] if "complex" in value else [value["float"]]))


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"complex({value.real!r}, {value.imag!r})" if isinstance(value, complex) else repr(value)


def _array(array: Any) -> str:
    text = f'np.array({_literal(array.tolist())}, "{array.dtype.name}")'
    return text if array.size else f"{text}.reshape({array.shape})"
