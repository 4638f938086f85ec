"""OpenVINO's converter and its CPU plugin."""

# ruff: noqa: E402
import sys

# With this package missing it sends no telemetry, which it otherwise does on import.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import re
from typing import Any

import openvino
import torch
from torch.export import ExportedProgram

from conformance_worker.exported.compiler import Compiler, operators_in
from conformance_worker.exported.function import Function

_PLACE = (
    "Exception (from|happened)|Check '.*failed at|FrontEnd API failed|Model wasn't fully converted"
    "|Converting input model|While validating node|-- |Summary:|Details:"
)
_LACK = "(?i)unsupported|(n't|not|only.*) support|not implemented|is supported"

CORE = openvino.Core()
# By default it computes float32 in bfloat16 where the processor has that.
SETTINGS = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_NUM_THREADS": 1}


def to_openvino(tensor: torch.Tensor) -> Any:
    if tensor.dtype != torch.bfloat16:
        return openvino.Tensor(tensor.numpy())
    return openvino.Tensor(tensor.view(torch.float16).numpy(), tensor.shape, openvino.Type.bf16)


def to_torch(tensor: Any) -> torch.Tensor:
    result = torch.from_numpy(tensor.data.copy())
    return result.view(torch.bfloat16) if tensor.element_type == openvino.Type.bf16 else result


def converted(program: ExportedProgram) -> Any:
    """Its converter has many operators whole. Those that it lacks may be made of others."""
    try:
        return openvino.convert_model(program)
    except openvino.frontend.OpConversionFailure as error:
        if "No conversion rule found" not in str(error):
            raise
    return openvino.convert_model(program.run_decompositions())


def on_cpu_plugin(program: ExportedProgram) -> Function:
    names = program.graph_signature.user_inputs
    examples = {node.name: node.meta["val"] for node in program.graph.find_nodes(op="placeholder")}
    model = converted(program)
    # It drops the inputs that are not used, and makes all sizes of the others dynamic.
    used = [port.node.friendly_name for port in model.inputs]
    sizes = [
        [size if isinstance(size, int) else -1 for size in examples[name].shape] for name in used
    ]
    model.reshape(dict(enumerate(map(openvino.PartialShape, sizes))))
    request = CORE.compile_model(model, "CPU", SETTINGS).create_infer_request()

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        request.infer([to_openvino(inputs[names.index(name)]) for name in used])
        return list(map(to_torch, request.output_tensors))

    return run


def headline(text: str) -> str | None:
    """Each stage that an error passes through adds lines, which say only where that is."""
    lines = [line for line in text.splitlines() if line.strip() and not re.match(_PLACE, line)]
    operator = re.search(r"-- (\S+) with a message", text)
    return f"{operator[1]}: {lines[0]}" if operator and lines else next(iter(lines), None)


def refusal(error: BaseException) -> str | None:
    text = str(error)
    if missing := re.search("No conversion rule found for operations: (.*)", text):
        return f"OpenVINO lacks {operators_in(missing[1]) or missing[1]}"
    if re.search(_LACK, line := headline(text) or "") and (operators := operators_in(text)):
        return f"OpenVINO lacks this use of {operators.partition(',')[0]}: {line}"
    return None


def beyond_32_bits(tensor: torch.Tensor) -> str | None:
    is_narrowed = tensor.dtype == torch.int64 and not torch.equal(tensor.int().long(), tensor)
    return "OpenVINO's CPU plugin computes int64 in 32 bits" if is_narrowed else None


COMPILER = Compiler(
    layers={"openvino": on_cpu_plugin},
    packages=("openvino",),
    refusal=refusal,
    headline=headline,
    objection=beyond_32_bits,
    noise=r"\S+/aten\.\S+| with name '.*?'",
    # Its CPU plugin takes float64, and rounds it to float32.
    declaration={
        "reports": {"tracker": "openvino"},
        "dtypes": ["bool", "@int", "float16", "bfloat16", "float32"],
    },
)
