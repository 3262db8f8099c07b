"""examples/all_reduce.c, whose ranks are processes."""

import os
import re
import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def example(toolkit, source_root, tmp_path_factory):
    program, libraries = tmp_path_factory.mktemp("hccl") / "all_reduce", toolkit / "lib64"
    command = ["cc", "-g", source_root / "examples/all_reduce.c", f"-I{toolkit / 'include'}"]
    command += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lhccl", "-lascendcl", "-o", program]
    subprocess.run(command, check=True)
    return program


@pytest.mark.parametrize("launcher", ["run", "check"])
@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_each_rank_finds_its_device_and_the_sum(example, toolkit, ranks, launcher):
    command = [toolkit / "bin/foothill", launcher, example, str(ranks), "20"]
    printed = subprocess.check_output(command, text=True, timeout=60)
    for rank in range(ranks):
        assert f"rank {rank} has the sum {ranks * (ranks + 1) // 2}\n" in printed


@pytest.mark.parametrize(
    ("victim", "fate", "words"),
    [
        (0, signal.SIGKILL, "rank 0 has ended"),
        (2, signal.SIGKILL, "rank 2 has ended"),
        (2, signal.SIGSTOP, r"HCCL_EXEC_TIMEOUT.* ranks? (\d(,| and) )*2"),
    ],
)
def test_the_others_hear_of_a_rank_that_is_lost(example, victim, fate, words):
    variables = {**os.environ, "HCCL_EXEC_TIMEOUT": "1" if fate == signal.SIGSTOP else "30"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([example, "4", "1000000000"], env=variables, **pipes) as run:
        pids = dict(map(int, run.stdout.readline().split()[1::3]) for _ in range(4))
        os.kill(pids[victim], fate)
        errors = [run.stderr.readline() for _ in range(3)]
        if fate == signal.SIGSTOP:
            os.kill(pids[victim], signal.SIGKILL)
        assert run.wait(timeout=20) == 1
    assert all(re.search(words, error) for error in errors), errors


def test_local_ranks_share_the_cores(source_root):
    def threads(**variables):
        command = [
            sys.executable,
            "-c",
            "from foothill._runtime import info; print(info().threads)",
        ]
        variables = {**os.environ, "PYTHONPATH": source_root / "python", **variables}
        return int(subprocess.check_output(command, env=variables))

    assert threads(LOCAL_WORLD_SIZE="2") == max(threads() // 2, 1)
    assert threads(LOCAL_WORLD_SIZE="2", FOOTHILL_NUM_THREADS="3") == 3
