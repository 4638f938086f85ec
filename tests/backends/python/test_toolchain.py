import os
import subprocess
import sys

import pytest
from conformance_worker.protocol import UsageError
from conformance_worker.toolchain.clang import Clang, RefusedError
from conformance_worker.toolchain.kernels import toolchain
from conformance_worker.torch_compile import TorchCompile

PROGRAM = "def fn(x):\n  return x * x\nfn(random(float32, 19))"
EXACT = ["-ffp-contract=off", "-fno-unsafe-math-optimizations"]


@pytest.fixture(scope="module")
def inductor():
    return TorchCompile("inductor", {})


def run(worker, bridge, notation):
    outcome = worker.run(bridge.ask(notation=notation), lambda stage, **details: None)
    assert outcome["compiled"] == outcome["eager"]
    return outcome


def test_a_case_gets_the_toolchain_that_it_asks_for_whatever_ran_before(inductor, bridge):
    stock = 'compile(toolchain="stock")\n' + PROGRAM
    for notation, is_fast in [(PROGRAM, True), (stock, False), (PROGRAM, True)]:
        assert run(inductor, bridge, notation)["fast_toolchain"] == is_fast


def test_what_clang_refuses_is_built_by_the_stock_toolchain(inductor, bridge, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_CLANG", "false")
    monkeypatch.setattr(toolchain(), "_libraries", {})
    monkeypatch.setattr("conformance_worker.toolchain.kernels.digest_of", lambda *words: "unbuilt")
    assert not run(inductor, bridge, PROGRAM)["fast_toolchain"]
    note = TorchCompile("inductor", {}).declaration()["note"]
    assert note == "the stock toolchain builds every kernel: false failed"


def test_a_compiler_that_is_cut_short_leaves_no_output(inductor, tmp_path):
    from torch._inductor import cpp_builder, exc

    with pytest.raises(exc.CppCompileError):
        cpp_builder.run_compile_cmd("""sh -c 'echo > "$1"; exit 1' -o half.so""", str(tmp_path))
    cpp_builder.run_compile_cmd("""sh -c 'echo > "$1"' -o whole.so""", str(tmp_path))
    assert [path.name for path in tmp_path.glob("*.so")] == ["whole.so"]


def test_another_toolchain_is_refused():
    with pytest.raises(UsageError, match="must be fast or stock, not 'gcc'"):
        TorchCompile("inductor", {"toolchain": "gcc"})


def test_an_edited_header_is_precompiled_again(tmp_path):
    for name in ("Python.h", "sstream"):
        (tmp_path / name).touch()
    (tmp_path / "torch").mkdir()
    header = tmp_path / "torch/answer.h"
    source = '#include <torch/answer.h>\nextern "C" int kernel() { return answer(); }'
    clang = Clang(tmp_path / "cache")
    for answer in (1, 2):
        header.write_text(f"#pragma once\ninline int answer() {{ return {answer}; }}")
        os.utime(header, (answer, answer))
        clang.build([source], [*EXACT, f"-I{tmp_path}"], tmp_path / f"{answer}.so")
        call = f"import ctypes; exit(ctypes.CDLL('./{answer}.so').kernel())"
        assert subprocess.call([sys.executable, "-c", call], cwd=tmp_path) == answer
    with pytest.raises(RefusedError, match="change the arithmetic"):
        clang.build([source], ["-ffp-contract=fast"], tmp_path / "fused.so")
