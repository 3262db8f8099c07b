"""What `foothill check` does with findings: verdicts, options, suppressions and child processes."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SUPPORT = Path(__file__).parent / "cases/support.c"
RACE = ("read_after_write", "bug")
FOUR_LEAKS = ("handles_leak", "bug")


def names(outcome):
    return [finding.name for finding in outcome.findings]


@pytest.fixture
def program_of(build, tmp_path):
    def build_source(text, name="extra.c", **options):
        (tmp_path / name).write_text(text)
        return build(tmp_path / name, SUPPORT, **options)

    return build_source


def test_clean_run_keeps_the_programs_status(cases, check):
    outcome = check("sh", "-c", f"{shlex.quote(str(cases))} read_after_write; exit 7")
    assert (outcome.status, outcome.stderr) == (
        7,
        "foothill: checked 3 launches: 0 errors, 0 warnings\n",
    )


@pytest.mark.parametrize(("program", "status"), [("true", 1), ("no-such-program", 127)])
def test_run_without_launches_fails(program, status, check):
    outcome = check(program)
    assert outcome.status == status
    assert "no operator was launched" in outcome.stderr


def test_variable_alone_does_the_same(cases):
    def run(*arguments, value=" On "):
        variables = {**os.environ, "FOOTHILL_CHECK": value}
        return subprocess.run([cases, *arguments], env=variables, capture_output=True, text=True)

    assert run("read_after_write").returncode == 0
    failed = run(*RACE)
    assert failed.returncode == 1
    assert "error [stream-race]" in failed.stderr
    assert failed.stderr.endswith("checked 3 launches: 1 error, 0 warnings\n")
    assert (run(*RACE, value="0").returncode, run(*RACE, value="0").stderr) == (0, "")


def test_unchecked_program_is_asked_for_no_workspace(cases):
    assert subprocess.run([cases, "workspace_is_null", "bug"], capture_output=True).stderr == b""


def test_warnings_fail_only_when_asked(cases, check):
    assert check(cases, "freed_while_queued", "bug").status == 0
    assert check("--fail-on", "Warning", cases, "freed_while_queued", "bug").status == 1


def test_disable_takes_lists_as_typed(cases, check):
    outcome = check("--disable", " LEAK, Stream_Race", "--disable=overlap", cases, *RACE)
    assert (outcome.status, names(outcome)) == (0, [])


def test_nan_is_off_by_default(cases, check):
    assert names(check(cases, "logarithm_of_zero", "bug")) == []


def test_choosing_a_gate_order_ends_the_note(cases, check):
    assert names(check(cases, "gate_order_is_noted_once", "bug", FOOTHILL_LSTM_GATES="igfo")) == []


def test_unknown_chip_rules_are_named_once(cases, check):
    outcome = check("--soc", "Ascend310B1", cases, "read_after_write")
    [finding] = outcome.findings
    assert (outcome.status, finding.level, finding.name) == (0, "warning", "chip")
    assert "aclnnNeg: whether Ascend310B1 accepts this call is not known" in finding.message
    assert check("--soc", "Ascend910B3", cases, "read_after_write").findings == []


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--disable=leaks", 'no finding is named "leaks"'),
        ("--error-limit=-1", "expected a whole number"),
        ("--fail-on=never", "expected error or warning"),
        ("--suppressions=missing.txt", "cannot find missing.txt"),
        ("--suppressions=.", "cannot read"),
        ("--gen-suppressions=no/such/folder", "cannot write"),
    ],
)
def test_bad_option_stops_before_the_run(option, complaint, check, tmp_path):
    outcome = check(option, "touch", "ran")
    assert outcome.status == 2
    assert complaint in outcome.stderr
    assert not (tmp_path / "ran").exists()


def test_error_limit_bounds_printing_alone(cases, check):
    outcome = check("--error-limit", "3", cases, *FOUR_LEAKS)
    assert outcome.stderr.count("error [leak]") == 3
    assert "4 errors, 0 warnings, 1 past the error limit" in outcome.stderr
    assert names(outcome) == ["leak"] * 4


def test_repeats_are_folded(cases, check):
    outcome = check(cases, "field_cache_filled_on_layer_zero", "bug")
    assert "1 error, 0 warnings, 1 repeat folded" in outcome.stderr


def test_generated_suppressions_silence_those_findings_alone(cases, check, tmp_path):
    (tmp_path / "known").write_text("overlap  # no line break follows")
    assert check("--gen-suppressions=known", cases, *FOUR_LEAKS).status == 1
    text = (tmp_path / "known").read_text()
    assert text.startswith("overlap  # no line break follows\n")
    assert "one leak aclrtEvent | handles_leak | main\n" in text

    again = check("--suppressions=known", "--gen-suppressions=known", cases, *FOUR_LEAKS)
    assert (again.status, names(again)) == (0, [])
    assert "4 suppressed" in again.stderr
    assert (tmp_path / "known").read_text() == text
    assert names(check("--suppressions=known", cases, "memory_leaks", "bug")) == ["leak"]


@pytest.mark.parametrize(
    ("text", "is_suppressed"),
    [
        (b"stream-race\n", True),
        (b"\xef\xbb\xbf# known\r\n\r\n  Stream-Race\taclnn*  |read_after_write \r\n", True),
        (b"leak\rstream-race:ordering.c", True),
        (b"* negate | main", True),
        (b"stream-race main | negate", False),
        (b"stream-race read_after", False),
        (b"leak read_after_write", False),
    ],
)
def test_suppression_patterns(text, is_suppressed, cases, check, tmp_path):
    (tmp_path / "known").write_bytes(text)
    command = f"cd / && {shlex.join([str(cases), *RACE])}"
    assert check("--suppressions=known", "sh", "-c", command).status == (not is_suppressed)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"leak\nlekk main\n", 'known:2: no finding is named "lekk"'),
        (b"leak a || b", "known:1: a pattern is empty"),
        ("leak main\n".encode("utf-16"), "known:1: the file is not UTF-8 text"),
    ],
)
def test_bad_suppressions_name_their_line(text, complaint, check, tmp_path):
    (tmp_path / "known").write_bytes(text)
    outcome = check("--suppressions=known", "true")
    assert outcome.status == 2
    assert complaint in outcome.stderr


def test_children_whose_output_is_captured_are_followed(cases, check):
    runner = (
        "import subprocess, sys\n"
        "for case in 'read_after_write', 'read_after_write', 'memory_leaks':\n"
        "    subprocess.run([sys.argv[1], case, 'bug'], capture_output=True, check=True)"
    )
    outcome = check(sys.executable, "-c", runner, cases)
    assert (outcome.status, names(outcome)) == (1, ["stream-race", "leak"])
    assert outcome.stderr.count("error [stream-race]") == 1
    assert "checked 7 launches: 2 errors, 0 warnings, 1 repeat folded" in outcome.stderr


UNUSUAL_ENDS = """
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "support.h"

void crashes(bool bug) {
  negate(fresh, y, first);
  *(volatile int *)8 = 0;
}

void protects_pinned_memory_itself(bool bug) {
  volatile float *memory = pinned(PAGE);
  mprotect((void *)memory, PAGE, PROT_NONE);
  *memory = 0;
}

static void leave(int number) { _exit(number); }

void has_own_handler(bool bug) {
  signal(SIGSEGV, leave);
  volatile float *result = pinned(BYTES);
  download((void *)result, y, BYTES, first);
  host[0] = *result;
  *(volatile int *)8 = 0;
}

void forks(bool bug) {
  if (fork() > 0) {
    wait(NULL);
    return;
  }
  create_floats(x, N);
  exit(0);
}
"""


def test_crashes_handlers_and_forks(program_of, check):
    program = program_of(UNUSUAL_ENDS)
    crashed = check(program, "crashes")
    assert (crashed.status, names(crashed)) == (1, ["uninitialized-read"])
    assert check("--disable=uninitialized-read", program, "crashes").status == 128 + signal.SIGSEGV

    assert check(program, "protects_pinned_memory_itself").status == 128 + signal.SIGSEGV

    (program.parent / "known").write_text("missing-sync host")
    handled = check(f"--suppressions={program.parent}/known", program, "has_own_handler")
    assert handled.status == signal.SIGSEGV
    assert "1 suppressed" in handled.stderr

    [leak] = check(program, "forks").findings
    assert "aclTensor: 1 made here" in leak.message


# One helper is reached through frames of every kind, and each caller must get its own report.
STACK_SHAPES = """
#include <alloca.h>
#include "support.h"
#define APART __attribute__((noipa))
static void *volatile sink;
APART static void leak(void) { sink = aclCreateScalar(host, ACL_FLOAT); }
APART static void sized(int n) { sink = alloca(n); leak(); sink = 0; }
APART static void aligned(void) { _Alignas(64) char block[64]; sink = block; leak(); sink = 0; }
APART static void deep(int n) { if (n) deep(n - 1); else leak(); sink = 0; }
void shapes(bool bug) {
  for (volatile int i = 0; i < 100; i++) {
    sized(16 * (i % 7));
    if (i % 2) sized(16 * (i % 5));
    if (i % 4 == 0) aligned();
    if (i % 5 == 0) deep(3);
    if (i % 10 == 0) deep(40);
  }
}
"""


def test_stacks_are_told_apart_in_optimised_code(program_of, check):
    outcome = check(program_of(STACK_SHAPES, flags=["-O2", "-w"]), "shapes")
    counts = [int(finding.message.split()[1]) for finding in outcome.findings]
    assert counts == [100, 50, 25, 20, 10]


def test_odd_file_names_stay_text(program_of, check):
    source = '#include "support.h"\nvoid odd(bool bug) { create_floats(x, N); }'
    outcome = check(program_of(source, name='a "b" %s\x1b é.c'), "odd")
    assert 'a "b" %s? é.c:2)' in outcome.stderr
    assert ("a%20%22b%22%20%25s%3F%20%C3%A9.c", 2) in outcome.findings[0].places


def test_a_long_name_is_cut_between_characters(program_of, check, tmp_path):
    name = "函数" * 40
    source = f'#include "support.h"\nvoid {name}(void) {{ create_floats(x, N); }}\n'
    program = program_of(source + f"void odd(bool bug) {{ {name}(); }}")
    known = tmp_path / "known.supp"
    check("--gen-suppressions", known, program, "odd")
    assert f"| {name[:42]} |" in known.read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_cxx_names_are_demangled(build, check, tmp_path):
    (tmp_path / "main.cpp").write_text(
        '#include <iostream>\n#include "aclnn/acl_meta.h"\n'
        "namespace net { void make(float v) { aclCreateScalar(&v, ACL_FLOAT); } }\n"
        "int main() { net::make(1); }"
    )
    outcome = check(build(tmp_path / "main.cpp", compiler="c++"))
    assert "at net::make (" in outcome.stderr
    place = outcome.sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "main.cpp"}, "region": {"startLine": 3}}


THREADS = """
#include <pthread.h>
#include "support.h"

static float *shared;

// Each thread has a stream, and a part of one pinned page.
static void *serve(void *number) {
  volatile float *own = shared + (intptr_t)number * N;
  aclrtStream stream;
  void *data, *workspace;
  ok(aclrtSetDevice(0) || aclrtCreateStream(&stream));
  ok(aclrtMalloc(&data, BYTES, 0) || aclrtMalloc(&workspace, WORKSPACE_BYTES, 0));
  for (int i = 0; i < 500; i++) {
    own[3] = i;
    aclTensor *tensor = create_floats(data, N);
    ok(upload(data, (void *)own, BYTES, stream));
    ok(aclnnNegGetWorkspaceSize(tensor, tensor, &workspace_size, &executor));
    ok(aclnnNeg(workspace, workspace_size, executor, stream));
    ok(download((void *)own, data, BYTES, stream) || aclDestroyTensor(tensor));
    finish(stream);
    ok(own[3] != -i);
  }
  ok(aclrtFree(data) || aclrtFree(workspace) || aclrtDestroyStream(stream));
  return NULL;
}

void threads(bool bug) {
  pthread_t threads[4];
  shared = pinned(4 * BYTES);
  for (intptr_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, serve, (void *)i);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}
"""


def test_threads_that_share_a_pinned_page_are_silent(program_of, check):
    outcome = check(program_of(THREADS), "threads")
    assert outcome.stderr == "foothill: checked 2001 launches: 0 errors, 0 warnings\n"
    assert outcome.status == 0


LONG_RUN = """
#include <stdio.h>
#include <sys/resource.h>
#include "support.h"

static long peak_after(int rounds) {
  for (int i = 0; i < rounds; i++) {
    static float *pool;
    if (!pool) pool = written(1 << 20);
    aclTensor *from = create_floats(x, N), *to = create_floats(pool + i % 200000, N);
    ok(negate_tensor(from, to, first));
    aclDestroyTensor(from), aclDestroyTensor(to);
    order(first, second);
    void *brief;
    if (i % 16 == 0) ok(aclrtMalloc(&brief, 64, 0)), ok(aclrtFree(brief));
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void never_waits(bool bug) {
  const long early = peak_after(70000);
  fprintf(stderr, "%ld KiB more\\n", peak_after(210000) - early);
}
"""


def test_memory_is_bounded_in_a_program_that_never_waits(program_of, check):
    outcome = check(program_of(LONG_RUN), "never_waits")
    assert outcome.status == 0
    assert int(outcome.stderr.split()[0]) < 1024


def test_report_in_the_manual_is_real(build, check, source_root):
    program = build(source_root / "examples/missing_sync.c")
    report = check(program.rename(program.with_name("missing_sync"))).stderr
    manual = (source_root / "docs/checker.md").read_text()
    assert report.replace(f"{source_root}/", "") in manual.replace("\n-6\n", "\n")
