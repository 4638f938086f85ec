"""Each compiler that is reached through torch.export. `./dev test` installs the target onnx."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# tests/backends/python has aoti, whose stock toolchain is too slow for a run of the program.
BACKENDS = [
    *("export", "onnx", "tensorrt-passes", "tensorrt"),
    *("openvino", "tvm", "executorch", "iree"),
]
SUITE = '''
[[case]]
op = "matmul"
dtype = "float32"
name = "module"
code = """
weight = parameter(random(float32, 3, 2))
def fn(x, scale):
    return (x @ weight).tanh() * scale, x + x
x = random(float32, 3, 4).t()
fn(x, 2.5)
x.copy_(random(float32, 4, 3))
fn(x, 2.5)
"""

[[case]]
op = "sin"
dtype = "float32"
name = "branch"
code = """
def fn(x):
    y = x.sin()
    if x.sum() > 0:
        y = y.cos()
    return y
fn(values(float32, [1, 2]))
"""
'''
RUN_SOURCE = """
import sys
import torch
from conformance_worker.exported import find_compiler
compiler = find_compiler(sys.argv[1])
sources = [compiler.source(layer) for layer in compiler.layers]
sys.modules.update({name: None for name in sys.modules if name.startswith("conformance_")})
for source in sources:
    exec(source, scope := {"__name__": "__main__"})
    assert scope["compile_function"](lambda x: x + x)(torch.ones(2)).tolist() == [2, 2]
"""


def python_of(backend):
    if backend == "export":
        return sys.executable
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    cache = os.environ.get("CONFORMANCE_CACHE") or Path(caches, "conformance")
    python = Path(cache, backend, "bin/python")
    if backend != "onnx" and not python.exists():
        pytest.skip(f"it is not installed; `./dev target {backend}` installs it")
    if backend == "tensorrt" and not Path("/dev/nvidiactl").exists():
        pytest.skip("it needs a GPU")
    return python


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_passes_a_module_and_declines_what_cannot_be_exported(cli, backend):
    python_of(backend)
    Path("suite.toml").write_text(SUITE)
    flags = ("--backend", backend, "--jobs", 1)
    summary = cli.json("run", "--suite", "suite.toml", *flags, status=1)
    results = {each["name"]: each for each in summary["results"]}
    assert results["module"]["verdict"] == "pass"
    assert results["branch"]["verdict"] == "unsupported"
    assert "depends on data" in results["branch"]["detail"]


@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_what_a_reproducer_quotes_of_each_layer_needs_nothing_of_this_project(backend):
    worker = Path(__file__).parents[2] / "backends/python"
    environment = os.environ | {"PYTHONPATH": str(worker)}
    subprocess.run([python_of(backend), "-c", RUN_SOURCE, backend], env=environment, check=True)
