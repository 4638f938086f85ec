"""The installed program, and the recipe of the conda package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_an_installation_can_be_moved_and_has_no_link_to_the_checkout(cli):
    build = Path(shutil.which("conformance")).parents[1]
    install = ["cmake", "--install", build, "--component", "product", "--prefix", "prefix"]
    subprocess.run(install, check=True, capture_output=True)
    moved = Path("prefix").rename("far away").absolute()
    assert not any(path.is_symlink() for path in moved.rglob("*"))

    def run(*arguments):
        command = [moved / "bin/conformance", *arguments]
        return subprocess.check_output(command, env={"PATH": os.defpath}, text=True)

    assert re.search(r"commit \w+.*, libtorch \d+\.\d+\.\d+, LLVM \d+", run("--version"))
    flags = ("--filter", "cos/complex64", "--backend", "cpu,dynamo:eager", "--jobs", "1", "--json")
    assert json.loads(run("run", "--suite", "complex", *flags))["verdicts"] == {"pass": 2}
    assert json.loads(run("fuzz", "--cases", "3", "--seed", "1", "--json"))["cases"] == 3
    user = "import torch; print(torch.compile(torch.neg, backend='conformance')(torch.ones(())))"
    site = f"import site; site.addsitedir({str(next(moved.glob('lib/*/site-packages')))!r})"
    assert (
        subprocess.check_output([sys.executable, "-I", "-c", f"{site}; {user}"]) == b"tensor(-1.)\n"
    )
    Path("sine.py").write_text("import torch\ntorch.compile(torch.sin)(torch.ones(2))\n")
    assert run("check", "sine.py", "--backend", "variant") == "variant: pass\n"


def test_the_recipe_has_the_versions_that_are_tested():
    def pins(name):
        return set(re.findall(r"^ +- ([\w-]+=[\d.]+)$", (ROOT / name).read_text(), re.MULTILINE))

    assert set() < pins("tools/conda/recipe.yaml") <= pins("environment.yml")
    (release,) = re.findall(r"conformance VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert f"version: {release}\n" in (ROOT / "tools/conda/recipe.yaml").read_text()
