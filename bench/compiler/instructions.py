"""Counts the sm_90 instructions of the kernels for some small programs. It needs no GPU.

./dev bench instructions
"""

import ctypes
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = Path(os.environ["CONFORMANCE_ENVIRONMENT"])

# Each has an expression, the dtype of its operands, and whether their sizes are symbolic.
PROGRAMS = {
    "add, float32": ("x + y", "float32", False),
    "add, float16": ("x + y", "float16", False),
    "add, bfloat16": ("x + y", "bfloat16", False),
    "add a transpose": ("x + y.t()", "float32", False),
    "add a row": ("x + y[0]", "float32", False),
    "add a row, symbolic sizes": ("x + y[0]", "float32", True),
    "abs, complex64": ("x.abs()", "complex64", False),
    "divide, complex64": ("x / y", "complex64", False),
    "sum rows, float32": ("x.sum(1)", "float32", False),
    "sum all, float32": ("x.sum()", "float32", False),
}
SCRIPT = """\
import torch
x, y = torch.ones(2, 512, 512, dtype=torch.{dtype})
torch.compile(lambda x, y: {expression}, dynamic={dynamic})(x.clone(), y.clone())
"""


def cuda_tools() -> Path:
    script = """source tools/environment.sh
        install_environment "$cache/cuobjdump" tools/cuobjdump.yml && echo "$cache/cuobjdump/bin"
    """
    return Path(subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True).strip())


def cubin_of(source: bytes) -> bytes:
    """With the options of backends/compiler/cuda/driver/nvrtc.cpp."""
    nvrtc = ctypes.CDLL(str(ENVIRONMENT / "lib/libnvrtc.so"))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 3)(b"--gpu-architecture=sm_90", b"--std=c++17", b"--fmad=false")
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, len(options), options):
        raise SystemExit("NVRTC refuses what `compile --emit cuda` prints")
    nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
    cubin = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    return cubin.raw


def opcodes(script: str, tools: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "program.py"), Path(folder, "kernels.cubin")
        source.write_text(script)
        program = os.environ.get("CONFORMANCE", ROOT / "conformance")
        cubin.write_bytes(
            cubin_of(subprocess.check_output([program, "compile", source, "--emit", "cuda"]))
        )
        listing = subprocess.check_output(
            [tools / "cuobjdump", "--dump-sass", cubin], env={"PATH": str(tools)}, text=True
        )
    found = re.findall(r"^\s+/\*[0-9a-f]+\*/\s+(?:@\S+ )?([\w.]+)", listing, re.MULTILINE)
    return [opcode for opcode in found if opcode != "NOP"]


def main() -> None:
    tools = cuda_tools()
    print(f"{'program':28}{'instructions':>14}{'in float64':>12}")
    for name, (expression, dtype, dynamic) in PROGRAMS.items():
        found = opcodes(SCRIPT.format(expression=expression, dtype=dtype, dynamic=dynamic), tools)
        doubles = [each for each in found if re.match("D(ADD|MUL|FMA|SETP)|.*F64", each)]
        print(f"{name:28}{len(found):14}{len(doubles):12}", flush=True)


if __name__ == "__main__":
    main()
