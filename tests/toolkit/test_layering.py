"""Includes run one way, so operators never name a device and devices never name an operator."""

import graphlib
import json
import re
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest

# Each layer may include itself and those after it.
LAYERS = ["ops", "hccl", "plan", "runtime", "device", "prim", "tensor", "base"]
BELOW_RUNTIME = LAYERS[LAYERS.index("device") :]
ALLOWED = {layer: LAYERS[position:] for position, layer in enumerate(LAYERS)} | {
    "device/cpu": ["device/cpu", *BELOW_RUNTIME],
    "device/cuda": ["device/cuda", *BELOW_RUNTIME],
    "check": ["check", *LAYERS[1:]],
    "trace": ["trace", *LAYERS[3:]],
    "cli": ["cli", "check", "trace", "base"],
    "pytorch": [],
}
PUBLIC = ["acl", "aclnn", "aclnnop", "foothill", "map"]  # The last is generated.


def is_public(header):
    return header.split("/")[0] in PUBLIC or header == "hccl/hccl.h"


def part_of(path):
    return max((part for part in ALLOWED if path.startswith(f"{part}/")), key=len, default=path)


def sources(source_root):
    for path in sorted((source_root / "src").rglob("*")):
        if path.suffix in (".c", ".h", ".cu", ".cuh", ".cpp", ".def"):
            yield str(path.relative_to(source_root / "src")), path.read_text()


def test_includes_follow_the_layers(source_root):
    violations = [
        f"{path} includes {header}"
        for path, text in sources(source_root)
        for header in re.findall(r'^#\s*include "(.*)"', text, re.MULTILINE)
        if not is_public(header) and part_of(header) not in ALLOWED[part_of(path)]
    ]
    assert not violations


def test_only_operators_include_operator_headers(source_root):
    users = {part_of(path) for path, text in sources(source_root) if '"aclnnop/' in text}
    assert users == {"ops"}


def test_only_the_simd_headers_ask_for_the_instruction_set(source_root):
    test = re.compile(r"^#\s*(el)?if.*\b__(AVX|SSE|FMA|F16C|ARM_NEON|ARM_FEATURE)", re.MULTILINE)
    askers = [path for path, text in sources(source_root) if test.search(text)]
    assert [path for path in askers if not path.startswith("device/cpu/simd/")] == []


@pytest.fixture(scope="module")
def uses(toolkit, source_root):
    """For each C file in src/, the files whose symbols its built objects refer to."""
    database = toolkit / "compile_commands.json"
    if not database.exists():
        pytest.skip("needs a build folder")
    files = {}
    for entry in json.loads(database.read_text()):
        source = Path(entry["file"]).resolve()
        built = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        if source.suffix == ".c" and source.is_relative_to(source_root / "src") and built.exists():
            files[str(built)] = str(source.relative_to(source_root / "src").with_suffix(""))
    if not files:
        pytest.skip("needs a build of these sources")
    listing = subprocess.check_output(["nm", "--extern-only", "-AP", *files], text=True)
    symbols = re.findall(r"^(.*): (\S+) (\w)", listing, re.MULTILINE)
    home = {symbol: files[built] for built, symbol, kind in symbols if kind != "U"}
    found = {file: set() for file in files.values()}
    for built, symbol, kind in symbols:
        if kind == "U" and symbol in home:
            found[files[built]].add(home[symbol])
    return found


def test_no_files_use_each_other_in_a_circle(uses):
    assert any(uses.values())
    graphlib.TopologicalSorter(uses).prepare()  # which raises CycleError, and names the files


@pytest.mark.parametrize(("folder", "guide"), [("runtime", "runtime.h"), ("check", "checker.c")])
def test_files_keep_to_the_order_that_their_folder_states(uses, source_root, folder, guide):
    comment = (source_root / "src" / folder / guide).read_text().partition("\n#")[0]
    rows = re.findall(r"^//   (\S.*?)  ", comment, re.MULTILINE)
    order = [f"{folder}/{name}" for row in rows for name in row.split(", ")]
    rank = {file: i for file in uses for i, name in enumerate(order) if fnmatch(file, name)}
    assert set(rank) == {file for file in uses if file.startswith(f"{folder}/")}, f"see {guide}"
    assert set(rank.values()) == set(range(len(order))), f"{guide} names a file that is not built"
    violations = [
        f"{file} uses {used}"
        for file in rank
        for used in uses[file]
        if used in rank and rank[used] >= rank[file]
    ]
    assert not violations
