"""What sources say of operators on chips: the `rule` entries, and their tables in C."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from .dtypes import Dtypes, parse_dtypes
from .model import ChipRule, Operator, Schema, SchemaError
from .text import block

CHIPS = ("910", "A2", "A3", "310P", "310B", "950")
# How each kind of source is cited, and whether its rules refuse or only warn.
_SOURCES = {
    "page": ("{}'s API page", True),
    "error": ("an error quoted in {}", True),
    "docs": ("torch_npu's docs of {}", False),
    "gradient": ("torch_npu's docs of {}, whose gradient this is", False),
    "client": ("op-plugin's code for {}", False),
    "report": ("{}", False),
}
_SIZE = re.compile(r"last (?:(\d+)\.\.(\d*))? ?(?:multiple (\d+))?")


def parse_rules(head: str, lines: list[str], origin: str) -> Iterator[ChipRule]:
    """`head` is `Add, Adds; docs torch.add`, and a line is `A2|A3 self, other: floats`."""
    names, _, cited = head.partition("; ")
    kind, _, subject = cited.partition(" ")
    if kind not in _SOURCES or not subject:
        raise ValueError(f"a rule needs a source, after one of {', '.join(_SOURCES)}")
    form, refuses = _SOURCES[kind]
    for line in lines:
        families, _, rest = line.partition(" ")
        chips = tuple(families.split("|"))
        if not set(chips) <= set(CHIPS):
            raise ValueError(f"{families!r} is not a choice of {', '.join(CHIPS)}")
        for name in names.split(", "):
            yield from _claims(ChipRule(name, chips, form.format(subject), refuses, origin), rest)


def _claims(rule: ChipRule, text: str) -> list[ChipRule]:
    if not text:
        return [rule]
    if text == "absent":
        return [replace(rule, kind="LACKS", text="the operator is not supported")]
    names, _, limit = text.partition(": ")
    return [_limit(replace(rule, parameter=name), limit) for name in names.split(", ")]


def _either(dtypes: Dtypes) -> str:
    *others, last = sorted(dtypes)
    return f"{', '.join(others)} or {last}" if others else last


def _limit(rule: ChipRule, limit: str) -> ChipRule:
    name = rule.parameter
    if match := re.fullmatch(r"rank (\d)\.\.(\d)", limit):
        ranks = sum(1 << rank for rank in range(int(match[1]), int(match[2]) + 1))
        text = f"{name} must have rank {match[1]} to {match[2]}"
        return replace(rule, kind="RANKS", text=text, numbers=(str(ranks),))
    if match := _SIZE.fullmatch(limit):
        least, most, multiple = match.groups("")
        bounds = f"from {least} to {most}" if most else least and f"at least {least}"
        terms = filter(None, [bounds, multiple and f"a multiple of {multiple}"])
        text = f"the size of the last axis of {name} must be {' and '.join(terms)}"
        numbers = multiple or "1", least or "0", most or "INT64_MAX"
        return replace(rule, kind="SIZE", text=text, numbers=numbers)
    dtypes = parse_dtypes(limit.removeprefix("not "))
    kind, verb = ("NO_DTYPE", "cannot") if limit.startswith("not ") else ("DTYPES", "must")
    return replace(rule, kind=kind, text=f"{name} {verb} be {_either(dtypes)}", dtypes=dtypes)


def attach_rules(schemas: list[Schema]) -> None:
    """Gives each operator its rules, from any schema."""
    operators = {op.name: op for schema in schemas for op in schema.operators}
    for rule in (rule for schema in schemas for rule in schema.rules):
        operator = operators.get(rule.operator)
        if operator is None:
            raise SchemaError(f"{rule.origin}: there is no operator {rule.operator}")
        if rule.parameter and rule.parameter not in _tensors(operator):
            raise SchemaError(f"{rule.origin}: {operator.name} has no tensor {rule.parameter}")
        operator.rules.append(rule)


def _tensors(operator: Operator) -> list[str]:
    return [p.name for p in operator.parameters if p.is_tensor]


def c_rules(operator: Operator, constants: dict[str, int]) -> str:
    rows = []
    for rule in sorted(operator.rules, key=lambda rule: not rule.refuses):
        fields = [" | ".join(f"FH_CHIP_{chip}" for chip in rule.chips), f"FH_RULE_{rule.kind}"]
        fields += map(json.dumps, (rule.text, rule.source, rule.refuses))
        if rule.parameter:
            dtypes = sum(1 << constants[f"ACL_{dtype}"] for dtype in rule.dtypes)
            fields += [str(_tensors(operator).index(rule.parameter))]
            fields += rule.numbers or [hex(dtypes)]
        rows.append(f"{{{', '.join(fields)}}},")
    return block(f"const fh_chip_rule fh_rules_{operator.stem}[] =", [*rows, "{0},"], ";")
