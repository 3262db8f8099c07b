"""torchrun with the hccl back end and nothing set. Imports are slow, so each size is one launch."""

import json
import subprocess
import sys

import distributed_scenarios
import pytest


@pytest.mark.parametrize("size", [2, 3, 4])
def test_scenarios_match_one_cpu_process(size, tmp_path):
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={size}"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += [distributed_scenarios.__file__, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    expected = {scenario.__name__: "passed" for scenario in distributed_scenarios.SCENARIOS}
    for rank in range(size):
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == expected
