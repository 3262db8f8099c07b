"""`foothill check` on torch_npu programs. Imports are slow, so one run has all the bugs."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import checked_programs

PROGRAMS = Path(checked_programs.__file__)


def check(tmp_path, *arguments):
    sarif = tmp_path / "findings.sarif"
    command = ["foothill", "check", "--sarif", sarif, sys.executable, *arguments]
    done = subprocess.run(command, cwd=PROGRAMS.parent, capture_output=True, text=True, timeout=600)
    return done, json.loads(sarif.read_text())["runs"][0]["results"]


def line_of(locations, file=PROGRAMS.name):
    place = locations[0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].endswith(file)
    return place["region"]["startLine"]


def marked(program):
    lines, first = inspect.getsourcelines(program)
    marks = {m[1]: n for n, line in enumerate(lines, first) if (m := re.search(r"# (\S+)$", line))}
    other = marks.pop("other", None)
    [(finding, line)] = marks.items()
    return finding, line, other


def test_correct_programs_are_clean(tmp_path):
    done, results = check(tmp_path, PROGRAMS)
    assert (done.returncode, results) == (0, []), done.stderr


def test_each_bug_is_one_report_at_its_line(tmp_path):
    done, results = check(tmp_path, PROGRAMS, "bug")
    found = [
        (
            r["ruleId"],
            line_of(r["locations"]),
            line_of(r["relatedLocations"]) if "relatedLocations" in r else None,
        )
        for r in results
    ]
    assert found == [marked(program) for program in checked_programs.PROGRAMS], done.stderr
    assert done.returncode == 1
    assert "call record_stream on it" in done.stderr
    assert all(f"{PROGRAMS.name}:{line})" in done.stderr for _, line, _ in found)


DISAGREEING_RANKS = """\
import os, torch, torch_npu, torch.distributed as dist
rank = int(os.environ["RANK"])
torch.npu.set_device(rank)
dist.init_process_group("hccl")
x = torch.ones(4, device="npu")
work = dist.all_reduce(x, async_op=True)
x + 1
work.wait()
if rank == 0:
    dist.all_reduce(x)
else:
    dist.broadcast(x, 0)
torch.npu.synchronize()
"""


def test_ranks_that_disagree_are_named_with_their_lines(tmp_path):
    (tmp_path / "ranks.py").write_text(DISAGREEING_RANKS)
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done, results = check(tmp_path, *launcher, tmp_path / "ranks.py")
    found = [(result["ruleId"], line_of(result["locations"], "ranks.py")) for result in results]
    assert found == [("stream-race", 7), ("collective", 12)], done.stderr
    assert (
        "HcclBroadcast at ranks.py:12, but rank 0 is in HcclAllReduce at ranks.py:10" in done.stderr
    )
