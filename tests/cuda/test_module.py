"""The built module, on a machine that need have no GPU."""

import json
import os
import subprocess

import pytest

from harness import machine


@pytest.fixture
def module(toolkit):
    path = toolkit / "lib64" / "libfoothill_cuda.so"
    if not path.exists():
        pytest.skip("the CUDA module was not built")
    return path


def output_of(*command):
    return subprocess.check_output(command, text=True)


def test_without_a_gpu_the_error_says_so(module, toolkit):
    if not machine.why_no_gpu():
        pytest.skip("there is a GPU")
    environment = os.environ | {"FOOTHILL_DEVICE": "cuda"}
    hello = subprocess.run(
        toolkit / "examples" / "hello", env=environment, capture_output=True, text=True
    )
    assert hello.returncode == 1 and hello.stdout == ""
    assert "aclInit: FOOTHILL_DEVICE is cuda, but no " in hello.stderr


def test_it_exports_one_symbol(module):
    assert output_of("nm", "-D", "--defined-only", "-j", module).split() == ["foothill_backend"]


def test_the_library_does_not_need_cuda(toolkit):
    assert "libcu" not in output_of("readelf", "-d", toolkit / "lib64" / "libfoothill.so")


def test_few_operators_are_staged_through_the_host(toolkit):
    listed = json.loads(output_of(toolkit / "bin" / "foothill", "ops", "--json"))
    staged = [operator["name"] for operator in listed if operator["cuda_route"] == "staged"]
    assert "aclnnSvd" in staged and len(staged) <= 12, staged


def test_only_the_engine_needs_nccl(module):
    assert "nccl" not in output_of("readelf", "-d", module)
