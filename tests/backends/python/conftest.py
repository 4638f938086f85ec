import json
import pathlib
import subprocess
import sys

import pytest

sys.path.insert(0, str(pathlib.Path(__file__).parents[3] / "backends" / "python"))


class Peer:
    """A process that speaks the worker protocol."""

    def __init__(self, command, greeting, **options):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
        )
        self.welcome = self.ask(protocol=1, **greeting)

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.read()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def close(self):
        self.process.stdin.close()
        return self.process.wait()


@pytest.fixture(scope="session")
def bridge():
    peer = Peer(["python-test-bridge"], {})
    yield peer
    assert peer.close() == 0
