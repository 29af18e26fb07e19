"""Fixtures for tests that run the real command or write files."""

import os

import pytest

from support.command import Shell


@pytest.fixture
def shell(tmp_path):
    with Shell(tmp_path) as shell:
        yield shell


@pytest.fixture
def in_shell_directory(shell, monkeypatch):
    """Run the test in the shell's working directory, with a known umask."""
    umask = os.umask(0o022)
    monkeypatch.chdir(shell.directory)
    yield
    os.umask(umask)
