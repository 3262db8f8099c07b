"""Points the tests, and the Python package, at the toolkit under test: ./build by default."""

import os
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent

# The caller's own settings would change what the tests mean.
chosen = os.environ.get("FOOTHILL_TOOLKIT") or str(TESTS.parent / "build")
for variable in [name for name in os.environ if name.startswith("FOOTHILL_")]:
    del os.environ[variable]
os.environ["FOOTHILL_TOOLKIT"] = str(Path(chosen).resolve())


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=("cpu", "cuda", "simulated"),
        default="cpu",
        help="cuda runs only the tests marked cuda; simulated runs those on the host",
    )
    parser.addoption("--quick", action="store_true", help="only the records of ops/quick.txt")
    parser.addoption("--guest", metavar="PYTHON", help="run the records' calls in this command")
    parser.addoption("--timeline", metavar="FILE", help="trace every call into this JSON array")


def pytest_configure(config):
    """A process can use only one device, so the choice is made before the library loads."""
    if timeline := config.getoption("timeline"):
        os.environ["FOOTHILL_TRACE_FILE"] = timeline
    if config.getoption("device") == "cpu":
        return
    config.option.markexpr = "cuda"
    os.environ["FOOTHILL_DEVICE"] = "cuda"
    if config.getoption("device") == "simulated":
        os.environ["FOOTHILL_TOOLKIT"] += "/simulated"


def pytest_report_header(config):
    if config.getoption("device") == "simulated":
        return "device: a host simulation of the CUDA module; no GPU is used"
    return None


def pytest_runtest_setup(item):
    from harness import machine

    device = item.config.getoption("device")
    if not item.get_closest_marker("cuda") or device == "simulated":
        return
    if reason := machine.why_no_gpu():
        pytest.skip(reason)
    if device == "cpu":
        pytest.skip("needs --device cuda")


@pytest.fixture(scope="session")
def toolkit():
    return Path(os.environ["FOOTHILL_TOOLKIT"])


@pytest.fixture(scope="session")
def source_root():
    return TESTS.parent
