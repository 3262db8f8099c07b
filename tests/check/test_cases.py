"""Each case in cases/ gives exactly the findings in its comments, and its twin gives none."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest


@dataclass
class Case:
    name: str
    options: list
    expected: list = field(default_factory=list)
    other: tuple = None


def read_cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.c")):
        case = None
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if start := re.match(r"void (\w+)\(bool bug\) \{(?: +// with (.*))?", line):
                case = Case(start[1], (start[2] or "").split())
                yield case
            elif note := re.search(r"// (error|warning|note) ([\w-]+): (.*)", line):
                case.expected.append((note[1], note[2], note[3], (path.name, number)))
            elif line.endswith("// other"):
                case.other = (path.name, number)


CASES = list(read_cases())
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def significant(findings):
    """With a chip named, operators whose chips are not known get a warning of their own."""
    return [finding for finding in findings if "is not known" not in finding.message]


@each_case
def test_bug_is_reported(case, cases, check):
    outcome = check(*case.options, cases, case.name, "bug")
    findings = significant(outcome.findings)
    assert len(findings) == len(case.expected) > 0, outcome.stderr
    for level, name, words, place in case.expected:
        [finding] = [finding for finding in findings if place in finding.places]
        assert (finding.level, finding.name) == (level, name), outcome.stderr
        assert words in finding.message
        assert case.other is None or case.other in finding.other_places, outcome.stderr
        assert f"foothill: {level} [{name}]" in outcome.stderr
        assert f"{place[0]}:{place[1]})" in outcome.stderr
    assert "signal" not in outcome.stderr
    assert outcome.status == any(level == "error" for level, *_ in case.expected)


@each_case
def test_twin_is_silent(case, cases, check):
    outcome = check(*case.options, cases, case.name)
    assert (outcome.status, significant(outcome.findings)) == (0, []), outcome.stderr


@pytest.mark.parametrize("case", CASES[::3], ids=lambda case: case.name)
def test_findings_do_not_depend_on_timing(case, cases, check):
    command = [*case.options, cases, case.name, "bug"]
    queued, direct = check(*command, FOOTHILL_ASYNC="1"), check(*command)
    assert re.sub("0x\\w+", "", str(queued.findings)) == re.sub("0x\\w+", "", str(direct.findings))


def test_every_finding_has_a_case(cases, check):
    rules = check(cases, CASES[0].name).sarif["runs"][0]["tool"]["driver"]["rules"]
    tested = {name for case in CASES for _, name, *_ in case.expected}
    assert tested == {rule["id"] for rule in rules}
