"""`foothill run --trace` and `--summary`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def run(toolkit, tmp_path):
    def run_program(*arguments):
        command = [toolkit / "bin/foothill", "run", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run_program


@pytest.fixture
def trace(run, tmp_path):
    def events_of(*program):
        assert run("--trace", "trace.json", *program).returncode == 0
        return json.loads((tmp_path / "trace.json").read_text())

    return events_of


def named(events, name):
    return [event for event in events if event["name"] == name]


def test_timeline_shows_streams_operators_copies_and_waits(cases, trace):
    events = trace(cases, "write_after_read")
    tracks = {event["tid"]: event["args"]["name"] for event in named(events, "thread_name")}
    launches = named(events, "aclnnNeg")
    assert [tracks[event["tid"]] for event in launches] == [
        f"device 0, stream {stream}" for stream in (0, 0, 1)
    ]
    assert launches[0]["args"] == {"self": "FLOAT [16]", "out": "FLOAT [16]", "primitives": ["map"]}
    [copy] = named(events, "aclrtMemcpyAsync")
    assert copy["args"] == {"bytes": 64}
    assert copy["ts"] >= launches[2]["ts"] + launches[2]["dur"] > launches[2]["ts"]
    assert [event["tid"] for event in named(events, "aclrtSynchronizeStream")] == [copy["pid"]] * 2
    in_use = [event["args"]["bytes"] for event in named(events, "device memory")]
    assert (max(in_use), in_use[-1]) == (3 * 4096 + 3 * 64, 0)


def test_concurrent_processes_share_one_file(cases, trace, tmp_path):
    odd = shutil.copy(cases, tmp_path / 'a "b\\ %s')
    child = shlex.join([str(odd), "race_behind_a_long_queue"])
    events = trace("sh", "-c", f"cd /; {child} & {child}; wait")
    assert [event["args"]["name"] for event in named(events, "process_name")] == [odd.name] * 2
    assert len(named(events, "aclnnNeg")) == 2 * 40003


def test_program_without_work_gives_an_empty_timeline(trace):
    assert trace("true") == []


def test_summary_counts_calls_and_peak_memory(cases, run):
    summary = run("--summary", cases, "read_after_write").stderr
    assert re.search(r"^aclnnNeg +3 +[\d.]+ +[\d.]+ +[\d.]+%$", summary, re.MULTILINE)
    assert f"peak device memory: {3 * 4096 + 3 * 64} bytes" in summary


def test_bad_path_stops_before_the_run(run, tmp_path):
    done = run("--trace", "no/such/folder", "touch", "ran")
    assert (done.returncode, (tmp_path / "ran").exists()) == (2, False)
    assert "cannot write no/such/folder" in done.stderr


FORKED_WORKERS = """
import multiprocessing, numpy, foothill
def work():
    for _ in range(100):
        foothill.ops.Neg(numpy.ones(3), numpy.ones(3))
for _ in range(2):
    multiprocessing.get_context("fork").Process(target=work).start()
"""


def test_workers_that_skip_their_exit_handlers_lose_nothing(run, tmp_path, source_root):
    python = ["env", f"PYTHONPATH={source_root}/python", sys.executable]
    summary = run("--trace", "trace.json", "--summary", *python, "-c", FORKED_WORKERS).stderr
    assert re.findall(r"^aclnnNeg +(\d+)", summary, re.MULTILINE) == ["100", "100"]
    assert len(named(json.loads((tmp_path / "trace.json").read_text()), "aclnnNeg")) == 200


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("昇腾".encode() * 40, "昇腾" * 40),
        (b"caf\xe9-\xe6\x98", "caf-"),
        (b"a\xf7\xbf\xbf\xbf\xed\xa0\x80\xc0\xafz", "az"),
    ],
)
def test_names_are_kept_as_far_as_they_are_utf8(cases, toolkit, trace, tmp_path, name, kept):
    program = shutil.copy(cases, tmp_path / os.fsdecode(name))
    [event] = named(trace(program, "read_after_write"), "process_name")
    assert event["args"]["name"] == kept

    check = [toolkit / "bin/foothill", "check", "--sarif", tmp_path / "found.sarif"]
    command = [*check, program, "read_after_write", "bug"]
    assert kept[:20] in subprocess.run(command, capture_output=True, timeout=60).stderr.decode()
    assert json.loads((tmp_path / "found.sarif").read_bytes().decode())["runs"][0]["results"]
