"""A package that differs from its release says so."""

import base64
import hashlib
import os
import re
import subprocess

import pytest
from conformance_worker.build import describe_build


def git(folder, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.org")
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True)


@pytest.fixture
def package(tmp_path):
    """As an installer leaves it, and with a file in its record that a packager has left out."""
    folder = tmp_path / "site" / "compiler"
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text("a = 1\n")
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"a = 1\n").digest()).decode().rstrip("=")
    record = folder.with_name("compiler-1.0.dist-info") / "RECORD"
    record.parent.mkdir()
    record.write_text(f"compiler/__init__.py,sha256={digest},6\ncompiler/gone.h,sha256=x,1\n")
    os.utime(record, (0, 0))
    return folder


def test_each_edit_of_an_installation_is_a_build_and_undoing_it_gives_the_release(package):
    names = []
    for value in (1, 2, 3, 1):
        (package / "__init__.py").write_text(f"a = {value}\n")
        names.append(describe_build(package, "1.0"))
    assert names[0] == names[3] == ""
    assert names[1] != names[2]
    assert re.fullmatch(r"edits \w{8}", names[1])
    assert describe_build(package, "1.1a0+git1a2b3c4") == "built from source"


def test_a_checkout_names_its_commit_and_its_changes(package, tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "A project with its environment inside")
    assert describe_build(package, "1.0") == ""
    git(tmp_path, "add", "site")
    git(tmp_path, "commit", "-q", "-m", "Track it")
    clean = f"commit {git(tmp_path, 'rev-parse', 'HEAD')[:10]}"
    (tmp_path / "repro.py").touch()
    assert describe_build(package, "1.0") == clean
    (package / "__init__.py").write_text("a = 2\n")
    edited = describe_build(package, "1.0")
    (package / "new.py").touch()
    assert edited.startswith(f"{clean}, edits ")
    assert describe_build(package, "1.0") not in (clean, edited)
