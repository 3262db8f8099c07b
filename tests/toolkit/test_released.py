"""What has been released stays as it was. Anything may be added.

Each file in released/ is what tools/record_release.py printed for one release, and is never edited.
A header's section has one declaration on each line. `aclnnX(parameters);`, with no result type, is
an operator: it stands for both phases, and for foothill.ops.X.
"""

import ctypes
import inspect
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import foothill
import foothill.capi
import foothill.functional

INCLUDE = re.compile(r'#include "(.*)"')
MACRO = re.compile(r"#define (\w+) (.*)")
CONSTEXPR = re.compile(r"constexpr (\w+) (\w+) = (.*);")
ENUM = re.compile(r"typedef enum (\w+) \{ (.*) \} \1;")
STRUCT = re.compile(r"typedef struct (\w+) \{ (.*); \} \1;")
TYPEDEF = re.compile(r"typedef .*?(\w+)(?:\)\(.*\))?;")
OPERATOR = re.compile(r"(aclnn\w+)\((.*)\);")
FUNCTION = re.compile(r"[\w *]*[ *](\w+)\(.*\);")

# Only C++ tells an enumeration from its integer type, and sees a missing extern "C".
PRELUDE = """
#include <assert.h>
#include <stddef.h>
#ifdef __cplusplus
#include <type_traits>
#define SAME_TYPE(a, b) std::is_same<__typeof__(a), __typeof__(b)>::value
#define LINKAGE extern "C"
#else
#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define LINKAGE extern
#endif
#define REQUIRE(...) static_assert(__VA_ARGS__, #__VA_ARGS__);
"""


@dataclass
class Release:
    headers: dict[str, list[str]]
    libraries: list[str]
    undeclared_symbols: list[str]
    python: list[str]

    @classmethod
    def read(cls, path):
        _, *parts = re.split(r"^\[(.*)\]\n", path.read_text(), flags=re.MULTILINE)
        sections = dict(zip(parts[::2], map(str.splitlines, parts[1::2]), strict=True))
        others = [sections.pop(title) for title in ("libraries", "undeclared symbols", "python")]
        return cls({header: list(expand(lines)) for header, lines in sections.items()}, *others)

    def visible_through(self, header):
        """The header's declarations, after those of the headers that it includes."""
        for line in self.headers[header]:
            included = INCLUDE.fullmatch(line)
            yield from self.visible_through(included[1]) if included else [line]

    def matches(self, pattern):
        lines = (line for lines in self.headers.values() for line in lines)
        return list(filter(None, map(pattern.fullmatch, lines)))


def expand(lines):
    for line in lines:
        if operator := OPERATOR.fullmatch(line):
            name, parameters = operator.groups()
            yield f"aclnnStatus {name}GetWorkspaceSize({parameters}, uint64_t *, aclOpExecutor **);"
            yield f"aclnnStatus {name}(void *, uint64_t, aclOpExecutor *, aclrtStream);"
        else:
            yield line


@pytest.fixture(
    scope="module",
    params=sorted(Path(__file__).with_name("released").iterdir()),
    ids=lambda path: path.stem,
)
def release(request):
    return Release.read(request.param)


def enumerators(body):
    return dict(enumerator.split(" = ") for enumerator in body.split(", "))


def declared_names(declarations):
    return re.findall(r"(\w+)(?:\[\w+\])?(?:[,;] |$)", declarations)


def assertions(declaration):
    """Code that compiles only if the declaration has already been made, and in just that way."""
    if match := MACRO.fullmatch(declaration):
        name, value = match.groups()
        yield f"#if !defined {name} || {name} != {value}\n#error {name} was {value}\n#endif"
        yield f"REQUIRE(SAME_TYPE({name}, {value}))"
    elif match := CONSTEXPR.fullmatch(declaration):
        c_type, name, value = match.groups()
        yield "#ifdef __cplusplus"
        yield f"REQUIRE(SAME_TYPE({name}, const {c_type}) && {name} == {value})"
        yield "#endif"
    elif match := ENUM.fullmatch(declaration):
        name, body = match.groups()
        yield f"REQUIRE(SAME_TYPE({name}, enum {name}) && sizeof({name}) == sizeof(int))"
        for enumerator, value in enumerators(body).items():
            yield f"REQUIRE({enumerator} == {value})"
            yield f"const {name} released_{enumerator} = {enumerator};"
    elif match := STRUCT.fullmatch(declaration):
        name, fields = match.groups()
        old = f"struct released_{name}"
        yield f"{old} {{ {fields}; }};"
        yield f"REQUIRE(SAME_TYPE({name}, struct {name}) && sizeof({name}) == sizeof({old}))"
        yield f"REQUIRE(__alignof__({name}) == __alignof__({old}))"
        for field in declared_names(fields):
            yield f"REQUIRE(offsetof({name}, {field}) == offsetof({old}, {field}))"
            yield f"REQUIRE(SAME_TYPE(&(({name} *)0)->{field}, &(({old} *)0)->{field}))"
    elif match := TYPEDEF.fullmatch(declaration):
        yield f"REQUIRE(sizeof({match[1]} *))"
        yield declaration
    else:
        yield f"REQUIRE(sizeof(&{FUNCTION.fullmatch(declaration)[1]}))"
        yield f"LINKAGE {declaration}"


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_each_header_declares_what_it_did(release, toolkit, language, standard, tmp_path):
    units = {tmp_path / header.replace("/", "-"): header for header in release.headers}
    for unit, header in units.items():
        declarations = dict.fromkeys(release.visible_through(header))
        checks = (line for declaration in declarations for line in assertions(declaration))
        unit.write_text("\n".join([f'#include "{toolkit}/include/{header}"', PRELUDE, *checks, ""]))
    flags = ["-fsyntax-only", f"-std={standard}", "-fmax-errors=5", f"-I{toolkit}/include"]
    subprocess.run(["gcc", *flags, "-x", language, *units], check=True)


def test_each_library_exports_what_it_did(release, toolkit):
    wanted = {match[1] for match in release.matches(FUNCTION)} | set(release.undeclared_symbols)
    for library in release.libraries:
        command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols"]
        exported = subprocess.check_output([*command, toolkit / "lib64" / library], text=True)
        assert wanted - set(exported.split()) == set(), library


def test_capi_binds_what_it_did(release):
    api = foothill.capi.api()
    for match in release.matches(FUNCTION):
        parameters = match[0].partition("(")[2]
        count = 0 if parameters == "void);" else parameters.count(",") + 1
        assert len(getattr(api, match[1]).argtypes) == count, match[1]
    for match in release.matches(STRUCT):
        structure = getattr(api, match[1])
        assert issubclass(structure, ctypes.Structure)
        assert [field[0] for field in structure._fields_] == declared_names(match[2])
    constants = dict(match.groups() for match in release.matches(MACRO))
    for match in release.matches(ENUM):
        constants |= enumerators(match[2])
    for name, value in constants.items():
        assert getattr(api, name) == int(value.rstrip("U"), 0), name


def test_operators_keep_their_parameter_names(release):
    phase_one = re.compile(r"\w+ aclnn(\w+)GetWorkspaceSize\((.*), uint64_t \*, .*")
    wanted = {match[1]: declared_names(match[2]) for match in release.matches(phase_one)}
    assert wanted
    assert set(wanted) <= set(dir(foothill.ops))
    signatures = {name: inspect.signature(getattr(foothill.ops, name)) for name in wanted}
    assert {name: list(signatures[name].parameters) for name in wanted} == wanted


def accepts_every_call_of(function, released):
    """Whether the released parameters are all there, in their places, and any others optional."""
    old, new = (inspect.signature(f).parameters for f in (released, function))
    bare = {name: p.replace(annotation=p.empty) for name, p in new.items()}
    positional = [name for name, p in old.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    required = {
        name
        for name, p in new.items()
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    return (
        all(bare.get(name) == parameter for name, parameter in old.items())
        and list(new)[: len(positional)] == positional
        and required <= set(old)
    )


def test_the_package_keeps_its_names(release):
    """A line is a signature, a comparison that must hold, or a name that must exist."""
    for line in release.python:
        if match := re.fullmatch(r"def ([\w.]+)\((.*)\)", line):
            assert accepts_every_call_of(eval(match[1]), eval(f"lambda {match[2]}: 0")), line
        else:
            value = eval(line)
            assert value or " == " not in line, line
