"""Tests of programs that use the stock torch_npu wheel, against PyTorch's CPU back end."""

import os
import re
import subprocess
import sys
import textwrap

import pytest
import torch
import torch_npu  # noqa: F401


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run the slow surveys")


def pytest_runtest_setup(item):
    if item.get_closest_marker("exhaustive") and not item.config.getoption("exhaustive"):
        pytest.skip("needs --exhaustive")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def stays_on_the_device(capfd, recwarn):
    """Fails if the client gave an operator to PyTorch's CPU kernels. It says so once a process."""
    yield
    said = capfd.readouterr().err + "".join(str(warning.message) for warning in recwarn)
    assert re.findall(r"operator '(\S+)' is not currently supported", said) == []


@pytest.fixture
def run_program(tmp_path):
    """Runs source text in a process of its own, for settings that are read at import."""

    def run(source, *launcher, **environment):
        program = tmp_path / "program.py"
        program.write_text(textwrap.dedent(source))
        return subprocess.run(
            [*launcher, sys.executable, program],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )

    return run
