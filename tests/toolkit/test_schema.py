"""The generator's own rules. What it makes of the real schemas is tested by their records."""

import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def generate(source_root, tmp_path):
    """Runs the generator on one schema, and gives its message or a reader of what it wrote."""
    root = tmp_path / "project"
    shutil.copytree(source_root / "include", root / "include")
    shutil.copytree(source_root / "src", root / "src", ignore=shutil.ignore_patterns("*ops", "*.c"))
    for name in ("prim/map_functions.table", "plan/library.ops", "plan/complex.ops"):
        (root / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_root / "src" / name, root / "src" / name)

    def run(text):
        (root / "src/new.ops").write_bytes(f"source op-plugin\n{text}".encode())
        command = [sys.executable, "-B", "-m", "schema", root, tmp_path]
        done = subprocess.run(command, cwd=source_root / "tools", capture_output=True, text=True)
        return done.stderr or (lambda name: (tmp_path / name).read_text())

    return run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F(in x: real, out y)\n  y = x", "'real' is no dtype"),
        ("F(in x, out y)\n  y = x", "x has no dtypes"),
        ("F(in x: reals, k: number, out y)\n  y = x", "'number' is not one of"),
        ("F(in x: reals, out y)\n  z = x", "y has no value"),
        ("F(in x: reals, out y)\n  y = x +", "invalid syntax"),
        ("F(in x: numbers, out y)\n  y = exp(x)", "no function exp of 1 values of type INT32"),
        ("F(in x: numbers, out y)\n  y = x * 0.5", "0.5 is not a value of type INT32"),
        ("F(in x: reals, out y)\n  y = x + i64(x)", "mixes FLOAT and INT64"),
        ("F(in x: complexes, out y)\n  y = floor(x)", "complex where a real one is needed"),
        ("F(in x: reals, in b?, out y)\n  y = x + b", "absent where a real one is needed"),
        ("F(in x: reals, out y)\n  y = x\n  also G(z: scalar)", "F has no parameter z"),
    ],
)
def test_a_mistake_is_named_with_its_line(generate, text, message):
    said = generate(text)
    assert said.startswith("src/new.ops:2: ") and message in said


def test_an_operator_is_declared_once(generate):
    assert "F must be declared once" in generate("F(in x: reals, out y)\n  y = x\n  also F")


def test_a_long_formula_reuses_the_places_of_its_intermediate_values(generate):
    steps = "".join(f"  y = y * x + {n + 0.5}\n" for n in range(200))
    read = generate(f"F(in x: FLOAT, out y)\n  y = x\n{steps}")
    assert ".length = 601, .place_count = 203," in read("generated/map/programs.c")


def test_line_ends_do_not_matter(generate):
    text = "F(in x: reals,\n    out y)  # a comment\n  y = x * x\n  also InplaceF\n"
    header = generate(text)("include/aclnnop/aclnn_f.h")
    assert "aclnnInplaceFGetWorkspaceSize(aclTensor *xRef," in header
    assert generate(text.replace("\n", " \r\n"))("include/aclnnop/aclnn_f.h") == header
