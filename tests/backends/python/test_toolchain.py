import os
import subprocess
import sys
import types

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


def test_the_kernels_of_a_graph_are_built_together_or_else_one_by_one(
    inductor, bridge, monkeypatch, tmp_path
):
    builds = []
    build = Clang.build

    def refuse_the_second_batch(clang, sources, *rest):
        builds.append(sources[0].count("PyInit_kernel(void)"))
        if builds == [2, 2]:
            raise RefusedError
        build(clang, sources, *rest)

    monkeypatch.setattr(Clang, "build", refuse_the_second_batch)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    for size in (21, 22):
        body = "a = abs(x)\n  b = cumsum(a, 0)\n  return b + x"
        outcome = run(inductor, bridge, f"def fn(x):\n  {body}\nfn(random(int32, {size}))")
        assert outcome["fast_toolchain"]
    assert builds == [2, 2, 1, 1]


def test_an_error_is_the_compilers_own_unless_a_kernel_raises_it(inductor, bridge, monkeypatch):
    def fail(*arguments):
        raise ValueError

    def raised_in_compiler():
        outcome = inductor.run(bridge.ask(notation=PROGRAM), lambda stage, **details: None)
        assert outcome["compiled"][0]["raised"]["type"] == "ValueError"
        return outcome["raised_in_compiler"]

    library = types.ModuleType("library")
    library.kernel = fail
    monkeypatch.setattr(toolchain(), "_load", lambda order: library)
    assert not raised_in_compiler()
    monkeypatch.setattr("torch._inductor.scheduler.Scheduler.codegen", fail)
    assert raised_in_compiler()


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
