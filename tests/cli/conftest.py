import json
import subprocess
import sys
from pathlib import Path

import pytest


class Cli:
    """Runs the built program in a scratch folder."""

    def __call__(self, *arguments, status=0):
        done = subprocess.run(["conformance", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    @staticmethod
    def faulty(fault, trigger="cos"):
        worker = Path(__file__).with_name("faulty_worker.py")
        return f"exec:'{sys.executable}' '{worker}' {fault} {trigger}"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return Cli()


@pytest.fixture
def case(tmp_path):
    """A file with `exp(cos(sin(x)))`."""
    body = [
        {"results": [result], "op": op, "args": [operand]}
        for result, op, operand in [("a", "sin", "x"), ("b", "cos", "a"), ("c", "exp", "b")]
    ]
    program = {
        "format": "conformance-case",
        "version": 1,
        "storages": [{"name": "data", "dtype": "float32", "values": [0.5, 1.5, 2.5, 3.5]}],
        "tensors": [{"name": "x", "storage": "data", "dtype": "float32", "sizes": [4]}],
        "functions": [{"name": "fn", "parameters": ["x"], "body": body, "returns": ["c"]}],
        "steps": [{"call": "fn", "args": ["x"], "name": "out"}],
    }
    path = tmp_path / "a cäse.json"
    path.write_text(json.dumps(program))
    return path
