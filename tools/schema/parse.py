"""Reads a schema."""

import re
from collections.abc import Iterator
from dataclasses import replace

from .chips import parse_rules
from .dtypes import SUFFIXES, parse_dtypes
from .model import KINDS, MAX_RANK, Formula, Header, Operator, Parameter, Schema, SchemaError
from .text import snake

SOURCES = ("API page", "op-plugin", "torch_npu", "asnumpy", "ggml", "sibling")
_FLAGS = ("const", "weight", "sized", "refused", "ramp", "shared", "each", "uniform")
_VALUE_TYPES = {suffix: dtype for dtype, suffix in SUFFIXES.items()} | {"bool": "bool", "T": "T"}
_PARAMETER = re.compile(r"(?:(inout|in|out) )?(\w+)(\[\d*\])?(\?)?(?:: (.+))?")
_SIGNATURE = re.compile(r"(\w+)(?:\((.*)\))?")


def parse_schema(path: str, text: str) -> Schema:
    schema, source = Schema(path), ""
    for number, lines in _entries(text):
        origin = f"src/{path}:{number}"
        keyword, _, rest = lines[0].partition(" ")
        try:
            if keyword == "source":
                source = _one_of(rest, SOURCES)
            elif keyword == "def":
                schema.definitions.append("\n  ".join(lines))
            elif keyword == "formula":
                schema.formulas.append(_named_formula(rest, lines[1:], origin))
            elif keyword == "header":
                schema.headers.append(_header(rest, lines[1:]))
            elif keyword == "rule":
                schema.rules += parse_rules(rest, lines[1:], origin)
            else:
                schema.operators += _family(lines, source, origin, schema.operators)
        except ValueError as error:
            raise SchemaError(f"{origin}: {error}") from None
    return schema


def _entries(text: str) -> Iterator[tuple[int, list[str]]]:
    """A line at the margin, with those indented under it. Deeper ones continue a line."""
    start, lines = 0, list[str]()
    for number, line in enumerate(text.splitlines(), 1):
        content = re.sub(r"(^|\s)#.*", "", line).strip()
        depth = len(line) - len(line.lstrip())
        if not content:
            continue
        if depth == 0 and lines:
            yield start, lines
        if depth == 0 or not lines:
            start, lines = number, [content]
        elif depth > 2:
            lines[-1] += content if lines[-1].endswith("(") else f" {content}"
        else:
            lines.append(content)
    if lines:
        yield start, lines


def _one_of(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise ValueError(f"{word!r} is not one of {', '.join(choices)}")
    return word


def _split(text: str) -> list[str]:
    """At the commas outside parentheses."""
    return [item.strip() for item in re.split(r",(?![^(]*\))", text) if item.strip()]


def _signature(text: str) -> tuple[str, list[str]]:
    match = _SIGNATURE.fullmatch(text)
    if not match:
        raise ValueError(f"expected Name(parameters), got {text!r}")
    return match[1], _split(match[2] or "")


def _ranks(text: str) -> frozenset[int]:
    """`2`, `1..`, `0..3` or `2|4`."""
    low, dots, high = text.partition("..")
    if dots:
        return frozenset(range(int(low), int(high or MAX_RANK) + 1))
    return frozenset(map(int, text.split("|")))


def _parameter(text: str, previous: Parameter | None) -> Parameter:
    """A tensor that names no dtypes has those of the previous one."""
    match = _PARAMETER.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the parameter {text!r}")
    direction, name, brackets, optional, rest = match.groups("")
    words = iter(rest.split())
    kind = direction or _one_of(next(words, ""), tuple(KINDS))
    flags = {"optional"} if optional else set()
    flags |= {"list"} if brackets == "[]" else set()
    parameter = Parameter(name, kind, (name,), count=int(brackets[1:-1] or 0))
    if kind == "choice":
        parameter = replace(parameter, choices=next(words, ""))
    if direction and previous:
        parameter = replace(parameter, dtypes=previous.dtypes)
    for word in words:
        if word in _FLAGS:
            flags.add(word)
        elif word == "rank":
            parameter = replace(parameter, ranks=_ranks(next(words, "")))
        elif word == "as":
            chosen = _one_of(next(words, ""), tuple(_VALUE_TYPES))
            parameter = replace(parameter, value_type=_VALUE_TYPES[chosen])
        elif word == "if":
            parameter = replace(parameter, condition=next(words, ""))
        elif direction:
            parameter = replace(parameter, dtypes=parse_dtypes(word))
        elif limits := re.fullmatch(r"(-?\d+)\.\.(-?\d*)", word):
            parameter = replace(parameter, limits=(limits[1], limits[2] or "INT64_MAX"))
        else:
            raise ValueError(f"{word!r} means nothing in the parameter {text!r}")
    dtypes = frozenset() if "refused" in flags else parameter.dtypes
    return replace(parameter, flags=frozenset(flags), dtypes=dtypes)


def _parameters(texts: list[str]) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    for text in texts:
        found.append(_parameter(text, next((p for p in reversed(found) if p.dtypes), None)))
    return tuple(found)


def _add_to_formula(formula: Formula, line: str) -> None:
    keyword, _, rest = line.partition(" ")
    if keyword == "fused":
        formula.fusion = _one_of(rest or "rows", ("rows", "pairs"))
    elif line == "rounds inputs":
        formula.rounds_inputs = True
    elif keyword == "types":
        formula.types = sorted(parse_dtypes(rest))
    else:
        formula.lines.append(line)


def _named_formula(signature: str, lines: list[str], origin: str) -> Formula:
    name, texts = _signature(signature)
    formula = Formula(name, _parameters(texts), origin)
    for line in lines:
        _add_to_formula(formula, line)
    if not formula.types and not all(p.dtypes for p in formula.parameters if p.is_tensor):
        raise ValueError(f"the formula {name} needs a line of types, or dtypes for its tensors")
    return formula


def _header(name: str, lines: list[str]) -> Header:
    doc = " ".join(line.removeprefix("doc ") for line in lines if line.startswith("doc "))
    return Header(name, doc, [line for line in lines if not line.startswith("doc ")])


def _share_plan(operator: Operator, text: str, earlier: list[Operator]) -> None:
    """`OtherV2(axis = -1)`."""
    name, presets = _signature(text)
    operator.like = next((other for other in earlier if other.name == name), None)
    if operator.like is None:
        raise ValueError(f"{name} is not declared earlier in this schema")
    operator.presets = dict(preset.split(" = ") for preset in presets)


def _family(lines: list[str], source: str, origin: str, earlier: list[Operator]) -> list[Operator]:
    """An operator, and the others that its `also` lines make of it."""
    name, texts = _signature(lines[0])
    base = Operator(name, _parameters(texts), source, snake(name.removeprefix("Inplace")))
    formula = Formula(base.stem, base.parameters, origin)
    variants = []
    for line in lines[1:]:
        keyword, _, rest = line.partition(" ")
        if keyword == "header":
            base.header = rest
        elif keyword == "doc":
            base.doc = rest
        elif keyword == "source":
            base.source = _one_of(rest, SOURCES)
        elif keyword == "prefix":
            base.prefix = rest
        elif keyword == "like":
            _share_plan(base, rest, earlier)
        elif keyword == "also":
            names, *options = rest.split("; ")
            variants += [(text, dict(o.split(" ", 1) for o in options)) for text in _split(names)]
        else:
            _add_to_formula(formula, line)
    _one_of(base.source, SOURCES)
    if missing := [p.name for p in base.parameters if p.is_tensor and not (p.dtypes or p.flags)]:
        raise ValueError(f"{missing[0]} has no dtypes")
    if formula.lines:
        base.formula = formula
        base.doc = base.doc or "\n".join(s for s in formula.lines if not s.startswith("assert"))
    return [base, *(_variant(base, text, options) for text, options in variants)]


def _variant(base: Operator, text: str, options: dict[str, str]) -> Operator:
    name, changes = _signature(text)
    is_foreach = name.startswith("Foreach")
    variant = Operator(
        name,
        base.parameters,
        _one_of(options.get("source", base.source), SOURCES),
        options.get("header", snake(name) if is_foreach else base.header),
        options.get("doc", ""),
        base=base,
    )
    if is_foreach:
        variant.parameters = tuple(map(_as_list, variant.parameters))
    for change in changes:
        _change(variant, change)
    if name.startswith("Inplace"):
        variant.parameters = _in_place(variant.parameters)
    return variant


def _as_list(parameter: Parameter) -> Parameter:
    """Clients pass every list of a foreach form as const."""
    flags = parameter.flags | {"list", "const"}
    return replace(parameter, flags=flags) if parameter.is_tensor else parameter


def _change(variant: Operator, change: str) -> None:
    """`alpha = 1` drops a parameter, and `other: scalar` or `in x for self` declares it anew."""
    declaration, _, role = change.partition(" for ")
    dropped, equals, value = change.partition(" = ")
    role = dropped if equals else role or _parameter(declaration, None).name
    old = next((p for p in variant.parameters if p.name == role), None)
    if old is None:
        raise ValueError(f"{variant.root.name} has no parameter {role}")
    if equals:
        variant.fixed[role] = float(value) if "." in value else int(value)
        variant.parameters = tuple(p for p in variant.parameters if p is not old)
        return
    new = replace(_parameter(declaration, old if old.dtypes else None), roles=old.roles)
    variant.parameters = tuple(new if p is old else p for p in variant.parameters)


def _in_place(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    """The first input stands for the first output too."""
    source = next(p for p in parameters if p.kind == "in")
    target = next(p for p in parameters if p.kind == "out")
    both = replace(
        source,
        name=f"{source.name}Ref",
        kind="inout",
        roles=source.roles + target.roles,
        dtypes=source.dtypes & target.dtypes,
        ranks=source.ranks & target.ranks,
    )
    return tuple(both if p is source else p for p in parameters if p is not target)
