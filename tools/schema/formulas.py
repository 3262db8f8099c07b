"""The C through which phase 1 uses a formula (src/plan/map.h and elementwise.h)."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .dtypes import INTEGERS, PARTS, SUFFIXES, working_types
from .evaluate import Choice, Compiled, Library, Outcome, Refusal, Term, compile_formula
from .model import KINDS, Formula, Operator, Parameter, SchemaError
from .programs import Programs
from .text import block, listed, snake

_HANDLES = ("scalar", "option", "scalars")


@dataclass(frozen=True)
class _Source:
    """A term, and the parameter that supplies it: none if a variant fixes its value."""

    term: Term
    parameter: Parameter | None
    index: int = 0


def _term(name: str, parameter: Parameter | None, *, stores: bool) -> Term:
    if parameter is None:
        return Term(name, "argument", "T")
    facts = parameter.is_optional, parameter.count > 0
    if stores:
        return Term(name, "store", "T", *facts)
    if "ramp" in parameter.flags:
        return Term(name, "ramp", "INT64", *facts)
    if parameter.is_tensor:
        return Term(name, "load", parameter.value_type or "T", *facts, "uniform" in parameter.flags)
    return Term(name, "argument", parameter.value_type or KINDS[parameter.kind].value_type, *facts)


def _sources(formula: Formula, given: tuple[Parameter, ...]) -> list[_Source]:
    """The inputs, then the outputs."""
    supplier = {role: parameter for parameter in given for role in parameter.roles}
    return [
        _Source(_term(p.name, supplier.get(p.name), stores=stores), supplier.get(p.name), index)
        for stores in (False, True)
        for p in formula.parameters
        if (p.is_written if stores else p.is_read) and (p.is_tensor or KINDS[p.kind].value_type)
        for index in range(p.count or 1)
    ]


def _promotes(source: _Source) -> bool:
    p = source.parameter
    if p is None or source.term.op == "store" or p.value_type or p.flags & {"shared", "each"}:
        return False
    return p.is_tensor or p.kind in ("scalar", "scalars")


def _formula_of(operator: Operator) -> Formula:
    """The base's, for this variant. One that takes a scalar in a tensor is too rare to fuse."""
    formula = operator.root.formula
    assert formula
    scalars = {p.name for p in formula.parameters if not p.is_tensor}
    is_rare = any(p.is_tensor and p.roles[0] in scalars for p in operator.parameters)
    fixed = [f"{name} = {value}" for name, value in operator.fixed.items()]
    return replace(formula, lines=fixed + formula.lines, fusion="" if is_rare else formula.fusion)


def _promotion(formula: Formula, sources: list[_Source]) -> tuple[list[str], list[str]]:
    """The working types that PyTorch's promotion can pick, and the fields that steer it."""
    read = frozenset().union(*(s.parameter.dtypes for s in sources if s.parameter and _promotes(s)))
    written = frozenset().union(*(p.dtypes for p in formula.parameters if p.is_written))
    is_floating = bool(read & INTEGERS) and not written & (INTEGERS | {"BOOL"})
    possible = (read - INTEGERS - {"BOOL"}) | {"FLOAT"} if is_floating else read or written
    return working_types(possible), [
        f".promoting = {_bits([n for n, source in enumerate(sources) if _promotes(source)])},",
        *([".is_floating = true,"] if is_floating else []),
        *([".rounds_inputs = true,"] if formula.rounds_inputs else []),
    ]


def _leaves(outcome: Outcome) -> Iterator[Compiled]:
    if isinstance(outcome, Choice):
        yield from _leaves(outcome.yes)
        yield from _leaves(outcome.no)
    elif isinstance(outcome, Compiled):
        yield outcome


def _bits(numbers: list[int]) -> str:
    return " | ".join(f"FH_TERM({number})" for number in numbers) or "0"


def _as_number(parameter: Parameter, value: str) -> str:
    is_real = parameter.kind in ("float", "double")
    return f"fh_number_from_{'real' if is_real else 'integer'}({value})"


class FormulaWriter:
    """Writes the formulas of one schema. `declarations` are of the programs that they name."""

    def __init__(self, library: Library, programs: Programs) -> None:
        self._library, self._programs = library, programs
        self.declarations: dict[str, None] = {}
        self._fields: dict[tuple[object, ...], list[str]] = {}

    def named(self, formula: Formula) -> tuple[str, list[str]]:
        """The prototype of fh_emit_<name>, and its definition."""
        sources = _sources(formula, formula.parameters)
        declared, lines, terms = ["fh_call *call"], list[str](), []
        declared += ["fh_dtype type"] if len(formula.types) > 1 else []
        for p in formula.parameters:
            name = snake(p.name)
            array = f"const fh_view {name}[{p.count}]"
            declared.append(array if p.count else f"{p.bound_type}{name}")
        for source in sources:
            assert source.parameter
            terms.append(self._term(source, source.parameter, snake(source.parameter.name), lines))
        lines.append(block("const fh_term terms[] =", (f"{term}," for term in terms), ";"))
        if formula.types:
            working = "type" if len(formula.types) > 1 else f"ACL_{formula.types[0]}"
            lines.append(f"fh_emit_formula(call, &{formula.name}_formula, {working}, terms);")
        else:
            lines.append(f"fh_emit_elementwise(call, &{formula.name}_formula, terms);")
        prototype = listed(f"void fh_emit_{formula.name}(", declared, ")")
        return prototype, [*self._formula(formula.name, formula, sources), block(prototype, lines)]

    def plan(self, operator: Operator, head: str) -> list[str]:
        """The definition of an elementwise operator's plan, whose prototype is `head`."""
        formula = _formula_of(operator)
        sources = _sources(formula, operator.parameters)
        parts = self._formula(operator.stem, formula, sources)

        is_foreach = any(p.is_list for p in operator.parameters)
        lines: list[str] = []
        write = self._list_term if is_foreach else self._term
        terms = [
            write(s, s.parameter, f"args->{snake(s.parameter.roles[0])}", lines)
            if s.parameter
            else "{0}"
            for s in sources
        ]
        kind, emit = ("fh_list_term", "foreach") if is_foreach else ("fh_term", "elementwise")
        lines.append(block(f"const {kind} terms[] =", (f"{term}," for term in terms), ";"))
        lines.append(f"fh_emit_{emit}(call, &{operator.stem}_formula, terms);")
        return [*parts, block(head, lines)]

    def _term(self, source: _Source, parameter: Parameter, value: str, lines: list[str]) -> str:
        """Appends to `lines` what the term needs declared."""
        if parameter.count:
            member = f"&{value}[{source.index}]"
            return f"{{{value} ? {member} : NULL}}" if parameter.is_optional else f"{{{member}}}"
        if parameter.is_tensor:
            return f"{{{value}}}"
        if parameter.kind in _HANDLES:
            return f"{{.number = {value}}}"
        name = f"{snake(parameter.name)}_number"
        lines.append(f"const fh_number {name} = {_as_number(parameter, value)};")
        return f"{{.number = &{name}}}"

    def _list_term(
        self, source: _Source, parameter: Parameter, value: str, lines: list[str]
    ) -> str:
        if parameter.is_list or parameter.kind == "scalars":
            first = f"{{{value}.views}}" if parameter.is_list else f"{{.number = {value}.values}}"
            return f'{{"{parameter.name}", {first}, FH_MEMBERS, {value}.count}}'
        how = "FH_ELEMENTS" if "each" in parameter.flags else "FH_SHARED"
        return f'{{"{parameter.name}", {self._term(source, parameter, value, lines)}, {how}}}'

    def _formula(self, name: str, formula: Formula, sources: list[_Source]) -> list[str]:
        types, facts = (formula.types, []) if formula.types else _promotion(formula, sources)
        terms, parts = [source.term for source in sources], []
        key = (*formula.lines, *terms, *types, formula.fusion)
        if key not in self._fields:  # Most variants have their base's programs.
            chooser, self._fields[key] = self._chooser(name, formula, terms, types)
            parts.append(chooser)
        fields = self._fields[key] + facts
        return [*parts, block(f"static const fh_formula {name}_formula =", fields, ";")]

    def _chooser(
        self, name: str, formula: Formula, terms: list[Term], types: list[str]
    ) -> tuple[str, list[str]]:
        """The function that chooses a program, and the fields of an fh_formula that uses it."""
        cases, truths, complexes, from_reals = [], set[int](), set[int](), False
        for working in types:
            try:
                body = ast.parse("\n".join(formula.lines)).body
                outcome = compile_formula(body, terms, working, self._library, formula.fusion)
            except (ValueError, SyntaxError, ArithmeticError) as error:
                raise SchemaError(f"{formula.origin}: {name}, on {working}: {error}") from None
            truths = truths.union(*(leaf.truths for leaf in _leaves(outcome)))
            results = (port for leaf in _leaves(outcome) for port, _ in leaf.program.results)
            paired = {port.term for port in results if port.term is not None and port.part}
            complexes |= paired
            from_reals |= bool(paired) and working not in PARTS
            suffix = f"c{SUFFIXES[PARTS[working]]}" if working in PARTS else SUFFIXES.get(working)
            choice = self._choice(outcome, f"{name}_{suffix or working.lower()}")
            cases.append(block(f"if (type == ACL_{working})", choice))
        head = ["fh_call *call", "fh_dtype type", "const fh_term *terms"]
        choose = block(
            listed(f"static const fh_map_program *choose_{name}(", head, ")"),
            ["(void)terms;", *cases, "return fh_refuse_working_type(call, type);"],
        )
        fields = [
            f".choose = choose_{name},",
            f".input_count = {sum(term.op != 'store' for term in terms)},",
            f".term_count = {len(terms)},",
            f".truths = {_bits(sorted(truths))},",
            f".complexes = {_bits(sorted(complexes))},",
            *([".makes_complex = true,"] if from_reals else []),
        ]
        return "".join(f"// {line}\n" for line in formula.lines) + choose, fields

    def _choice(self, outcome: Outcome, hint: str) -> list[str]:
        if isinstance(outcome, Choice):
            yes = self._choice(outcome.yes, hint)
            return [block(f"if ({outcome.condition})", yes), *self._choice(outcome.no, hint)]
        if isinstance(outcome, Refusal):
            return [listed("fh_refuse(", ["call", *outcome.arguments], ");"), "return NULL;"]
        name = self._programs.name(outcome.program, hint)
        self.declarations[f"extern const fh_map_program {name};"] = None
        return [f"return &{name};"]
