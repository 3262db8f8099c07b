"""Memory stays bounded under load, and the kernels suit the processor."""

import platform
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def load(toolkit, tmp_path_factory):
    program = tmp_path_factory.mktemp("load") / "load"
    libraries = [f"-L{toolkit}/lib64", f"-Wl,-rpath,{toolkit}/lib64", "-lascendcl"]
    source = Path(__file__).with_name("load.c")
    subprocess.run(["gcc", source, "-o", program, f"-I{toolkit}/include", *libraries], check=True)

    def megabytes(kind, count, address_space=resource.RLIM_INFINITY, **environment):
        status = subprocess.check_output(
            [program, kind, str(count)],
            text=True,
            env=environment,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (address_space,) * 2),
        )
        return {name: int(kb) / 1024 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)}

    return megabytes


@pytest.mark.parametrize(
    ("kind", "count"), [("launch", 300_000), ("stall", 60_000), ("upload", 400)]
)
def test_a_queue_is_bounded(load, kind, count):
    assert load(kind, count)["VmHWM"] < 150


def test_small_blocks_cost_few_page_tables(load):
    assert load("hold", 100_000)["VmPTE"] < 25


@pytest.mark.parametrize("kind", ["hold", "churn"])
@pytest.mark.parametrize("checked", ["0", "1"])
def test_small_blocks_fit_a_limited_address_space(load, kind, checked):
    settings = {"FOOTHILL_CHECK": checked, "FOOTHILL_CHECK_DISABLE": "leak"}
    assert load(kind, 2000, 4 << 30, **settings)["VmPeak"] < 2048


def test_a_large_block_may_take_most_of_a_limited_address_space(load):
    assert load("large", 3072, 4 << 30)["VmPeak"] > 3072


@pytest.mark.parametrize(
    ("processor", "isa"),
    [
        ("Dhyana", "avx2"),
        ("Haswell,vendor=CentaurHauls", "avx2"),
        ("Haswell,-xsave", "portable"),
        ("Nehalem", "portable"),
    ],
)
def test_features_are_found_whoever_made_the_processor(toolkit, processor, isa):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-x86_64")
    command = ["qemu-x86_64", "-cpu", processor, toolkit / "bin/foothill", "info"]
    assert f"best is {isa})" in subprocess.check_output(command, text=True, stderr=subprocess.PIPE)
