"""tools/gpu-check, with a stand-in for each program that it starts."""

import os
import re
import subprocess

import pytest

TESTS = ["device", "primitives", "collectives", "memcheck", "racecheck", "records"]
STAND_INS = {
    "nvidia-smi": "echo GPU 0: a stand-in",
    "cmake": "",
    "cc": 'printf "#!/bin/sh\\n" >"$3" && chmod +x "$3"',
    "compute-sanitizer": 'shift 6 && exec "$@"',
    "python": "",
}


@pytest.fixture
def gpu_check(source_root, tmp_path):
    """Returns the exit status, the summary by part, and all that was printed."""
    script = tmp_path / "checkout" / "tools" / "gpu-check"
    script.parent.mkdir(parents=True)
    script.symlink_to(source_root / "tools" / "gpu-check")

    def run(stand_ins, seconds=300):
        for name, body in (STAND_INS | stand_ins).items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        own = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GPU_CHECK_SECONDS": str(seconds)}
        done = subprocess.run(
            [script, "build", "python"], env=os.environ | own, capture_output=True, text=True
        )
        summary = re.findall(r"\d+ s  (\w+) +(.*)", done.stdout.rpartition("\n\n")[2])
        return done.returncode, dict(summary), done.stdout

    return run


def test_the_tests_run_side_by_side_and_the_benchmark_alone(gpu_check):
    python = f"""case "$*" in
      *"-m pytest"*) echo >>begun
        until [ $(wc -l <begun) = {len(TESTS)} ]; do sleep 0.05; done
        echo >>ended ;;
      *"-m bench"*) [ $(wc -l <ended) = {len(TESTS)} ] ;;
    esac"""
    status, summary, _ = gpu_check({"python": python})
    assert list(summary) == ["configure", "build", "demo", "samples", *TESTS, "benchmark"]
    assert summary.pop("samples").startswith("skipped: there is no ")
    assert (status, set(summary.values())) == (0, {"passed"})


def test_a_failure_is_shown_and_stops_nothing_else(gpu_check):
    python = 'case "$*" in *--quick*) echo 1 failed && exit 1; esac'
    status, summary, printed = gpu_check({"python": python})
    assert (status, summary["primitives"], summary["benchmark"]) == (1, "FAILED", "passed")
    assert "1 failed" in printed


def test_a_part_that_hangs_is_ended(gpu_check):
    status, summary, _ = gpu_check({"compute-sanitizer": "exec sleep 600"}, seconds=3)
    assert (status, summary["memcheck"]) == (1, "FAILED: out of time")


def test_nothing_runs_after_a_failed_build(gpu_check):
    status, summary, _ = gpu_check({"cmake": '[ "$1" != --build ]'})
    assert (status, summary) == (1, {"configure": "passed", "build": "FAILED"})


def test_a_missing_package_is_named(gpu_check):
    _, summary, _ = gpu_check({"python": "echo No module named xdist >&2; exit 1"})
    assert {summary[name] for name in TESTS} == {"skipped: No module named xdist"}


def test_without_a_gpu_nothing_is_built(gpu_check):
    assert gpu_check({"nvidia-smi": "exit 9"}) == (0, {}, "skipped: there is no NVIDIA GPU\n")
