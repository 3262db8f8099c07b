"""Reads declarations from the toolkit's headers, which keep to a plain subset of C."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_CPLUSPLUS = re.compile(r"#ifdef __cplusplus.*?#(?:else|endif)", re.DOTALL)
_DIRECTIVE = re.compile(r"^\s*#(?:.*\\\n)*.*", re.MULTILINE)
_INTEGER_MACRO = re.compile(r"^#define (\w+) +\(?(-?(?:0x[0-9A-Fa-f]+|\d+))[ULul]*\)? *$", re.M)
_DECLARATION = re.compile(r"(?:[^;{]|\{[^}]*\})+")
_ENUM = re.compile(r"(?:typedef )?enum ?\w* ?\{(.*)\} ?(\w*)")
_STRUCT = re.compile(r"typedef struct ?\w* ?\{(.*)\} ?(\w+)")
_FUNCTION_POINTER = re.compile(r"typedef .*?\(\*(\w+)\) ?\(.*\)")
_FUNCTION = re.compile(r"([\w *]+)\((.*)\)")
_VARIABLE = re.compile(r"(.*?)(\w+)(?:\[(\w+)\])?")


@dataclass(frozen=True)
class Variable:
    """A parameter or a field. The type has no `const` and no spaces before stars: `aclTensor*`."""

    name: str
    type: str
    array_length: str | None = None


@dataclass(frozen=True)
class Prototype:
    result: str
    parameters: tuple[Variable, ...]


@dataclass
class Declarations:
    constants: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    structs: dict[str, tuple[Variable, ...]] = field(default_factory=dict)
    functions: dict[str, Prototype] = field(default_factory=dict)


def read_headers(headers: Iterable[str]) -> Declarations:
    found = Declarations()
    for header in headers:
        text = _CPLUSPLUS.sub("", _COMMENT.sub("", header))
        found.constants |= {name: int(value, 0) for name, value in _INTEGER_MACRO.findall(text)}
        for declaration in _DECLARATION.findall(_DIRECTIVE.sub("", text)):
            _add_declaration(found, " ".join(declaration.split()))
    return found


def _add_declaration(found: Declarations, text: str) -> None:
    if match := _ENUM.fullmatch(text):
        _add_enumerators(found.constants, match[1])
        found.aliases[match[2]] = "int"
    elif match := _STRUCT.fullmatch(text):
        found.structs[match[2]] = _variables(match[1], ";")
    elif match := _FUNCTION_POINTER.fullmatch(text):
        found.aliases[match[1]] = "void*"
    elif text.startswith("typedef "):
        alias = _variable(text.removeprefix("typedef "))
        found.aliases[alias.name] = alias.type
    elif match := _FUNCTION.fullmatch(text):
        function = _variable(match[1])
        found.functions[function.name] = Prototype(function.type, _variables(match[2], ","))


def _add_enumerators(constants: dict[str, int], body: str) -> None:
    value = 0
    for enumerator in filter(str.strip, body.split(",")):
        name, _, initialiser = enumerator.partition("=")
        if initialiser:
            number, _, shift = initialiser.partition("<<")
            value = int(number.strip().rstrip("ULul"), 0) << int(shift or 0)
        constants[name.strip()] = value
        value += 1


def _variables(text: str, separator: str) -> tuple[Variable, ...]:
    parts = (part.strip() for part in text.split(separator))
    return tuple(_variable(part) for part in parts if part not in ("", "void"))


def _variable(text: str) -> Variable:
    match = _VARIABLE.fullmatch(text.strip())
    if match is None:
        raise ValueError(f"cannot read the C declaration {text!r}")
    type_words = re.sub(r"\bconst\b", " ", match[1]).split()
    return Variable(match[2], " ".join(type_words).replace(" *", "*"), match[3])
