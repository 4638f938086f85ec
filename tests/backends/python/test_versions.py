"""What a report says of the machine."""

import getpass
import platform
import sys

import torch
from conformance_worker import versions


def test_it_is_the_output_of_collect_env():
    text = versions.collect_env()
    assert text.startswith(f"PyTorch version: {torch.__version__}\n")
    assert "\n[pip3] torch==" in text
    assert sys.prefix not in text


def test_paths_and_names_are_taken_out(monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "box.example.org")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    text = "/home/ada/lib/libcudnn.so.9\nLinux-6.1-box_ada, box.example.org, radar, N/A, 1/2/3"
    assert versions.anonymous(text) == "libcudnn.so.9\nLinux-6.1-HOST_USER, HOST, radar, N/A, 1/2/3"
