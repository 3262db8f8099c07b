"""Prints the public interface of a toolkit and its Python package, for tests/toolkit/released.

Run it on a build of the release:
    FOOTHILL_TOOLKIT=build PYTHONPATH=python python tools/record_release.py
"""

import enum
import inspect
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import foothill
import foothill.capi
import foothill.functional

LIBRARIES = ["foothill", "ascendcl", "nnopbase", "opapi", "acl_op_compiler", "runtime"]
BOTH_PHASES = re.compile(
    r"aclnnStatus (\w+)GetWorkspaceSize\(([^)]*), uint64_t \*\w+, aclOpExecutor \*\*\w+\); "
    r"aclnnStatus \1\(void \*\w+, uint64_t \w+, aclOpExecutor \*\w+, aclrtStream \w+\);"
)
# Objects whose attributes their class does not show, or whose class has no public name.
OBJECTS = ["foothill.AclError(0, '')", "foothill.ops.Abs", "foothill.ops.Abs.parameters[0]"]


def describe_header(path: Path, include: Path) -> Iterator[str]:
    """Public headers keep to a plain subset of C, in which a declaration ends at its `;`."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.DOTALL)
    for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
        beside = path.parent / name
        yield f'#include "{beside.relative_to(include) if beside.exists() else name}"'
    yield from re.findall(r"^#define \w+ +\S.*", text, re.MULTILINE)
    code = " ".join(re.sub(r'^(#.*|extern "C" \{|\})$', "", text, flags=re.MULTILINE).split())
    for declaration in re.findall(r"(?:[^;{]|\{[^}]*\})+;", BOTH_PHASES.sub(r"\1(\2);", code)):
        yield declaration.strip()


def exported_by(library: Path) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", str(library)]
    return set(subprocess.check_output(command, text=True).split())


def bare_signature(function: Any) -> inspect.Signature:
    """With no annotations, and with defaults that are literals."""
    return inspect.Signature(
        [
            p.replace(annotation=p.empty, default=getattr(p.default, "value", p.default))
            for p in inspect.signature(function).parameters.values()
        ]
    )


def public(holder: object) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if not name.startswith("_")}


def describe_value(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, enum.Enum):
        yield f"{name} == {value.value}"
    elif callable(value) and value.__module__ != "typing" and not isinstance(value, enum.EnumMeta):
        yield f"def {name}{bare_signature(value)}"
    else:
        yield name
    if isinstance(value, type):
        members = public(value) | getattr(value, "__members__", {})
        for member in members:
            yield from describe_value(f"{name}.{member}", getattr(value, member))


def describe_package() -> Iterator[str]:
    for name in foothill.__all__:
        yield from describe_value(f"foothill.{name}", getattr(foothill, name))
    for module in (foothill.capi, foothill.functional):
        for name, value in public(module).items():
            if callable(value) and value.__module__ == module.__name__:
                yield from describe_value(f"{module.__name__}.{name}", value)
    for expression in OBJECTS:
        yield from (f"{expression}.{name}" for name in public(eval(expression)))


def main() -> None:
    toolkit = foothill.toolkit_path()
    include = toolkit / "include"
    sections = {
        str(path.relative_to(include)): list(describe_header(path, include))
        for path in sorted(include.glob("*/**/*.h"))
    }
    declared = set(re.findall(r"(\w+)\(", str(sections)))
    declared |= {f"{name}GetWorkspaceSize" for name in declared}
    exported = set.union(*(exported_by(toolkit / f"lib64/lib{name}.so") for name in LIBRARIES))
    sections["libraries"] = [f"lib{name}.so" for name in LIBRARIES]
    sections["undeclared symbols"] = sorted(exported - declared)
    sections["python"] = list(describe_package())
    for title, lines in sections.items():
        print(f"[{title}]", *lines, sep="\n")


if __name__ == "__main__":
    main()
