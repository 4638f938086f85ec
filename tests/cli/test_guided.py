"""Coverage-guided campaigns, and the libFuzzer targets by themselves."""

import shutil
import subprocess
from pathlib import Path

REGRESSIONS = Path(__file__).parents[2] / "corpus/regressions"


def libfuzzer(target, runs, *corpora):
    Path("corpus").mkdir()
    command = [target, "-seed=1", f"-runs={runs}", "corpus", *corpora]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
    return len(list(Path("corpus").iterdir()))


def test_the_compiler_survives_libfuzzer(cli):
    assert libfuzzer("conformance-fuzz-compiler", 100) > 20


def test_the_case_reader_survives_libfuzzer(cli):
    assert libfuzzer("conformance-fuzz-reader", 5000, REGRESSIONS) > 20


def test_what_libfuzzer_finds_is_an_ordinary_finding_and_its_corpus_stays(cli):
    flags = ("--guided", "--seed", 1, "--jobs", 1, "--profile", "core")
    fault = ("--option", "plant=complex_literal_crash")
    summary = cli.json("fuzz", *flags, *fault, "--cases", 60, status=1)
    assert [(f["backend"], f["ops"]) for f in summary["findings"]] == [("cpu", 1)]
    assert len(list(Path("conformance-out/corpus/cpu").iterdir())) > 10


def test_a_fault_that_only_a_sanitizer_sees_keeps_its_switch(cli):
    flags = ("--guided", "--seed", 1, "--jobs", 1, "--profile", "core", "--ops", "sin")
    summary = cli.json("fuzz", *flags, "--option", "plant=dangling_node", "--cases", 2, status=1)
    (finding,) = summary["findings"]
    assert "AddressSanitizer: heap-use-after-free" in finding["title"]
    # Under the preset `sanitize` the ordinary worker sees it too, and so the switch is dropped.
    is_needed = b"__asan_init" not in Path(shutil.which("conformance-cpu")).read_bytes()
    assert ('"sanitize": "true"' in Path(finding["dir"], "case.json").read_text()) == is_needed


def test_torch_compile_is_guided_by_its_lines(cli):
    flags = ("--guided", "--backend", "dynamo:eager", "--profile", "core", "--seed", 1, "--jobs", 1)
    cli("fuzz", *flags, "--cases", 8)
    (lines,) = Path("conformance-out/corpus").glob("lines-*.txt")
    assert "torch/_dynamo/symbolic_convert.py:" in lines.read_text()
    assert 2 <= len(list(Path("conformance-out/corpus/torch").iterdir())) <= 8
