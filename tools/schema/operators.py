"""A schema's own C: each operator's table, typed arguments and two entry points."""

from .evaluate import Library
from .formulas import FormulaWriter
from .headers import prototypes
from .model import KINDS, MAX_RANK, Operator, Parameter, Schema
from .programs import Programs
from .text import block, listed, snake, source_file

_USED = ("bind", "cube_math", "elementwise", "executor", "expect")
_ROLES = {
    "optional": "FH_OPTIONAL",
    "list": "FH_LIST",
    "weight": "FH_WEIGHT",
    "refused": "FH_REFUSED",
    "sized": "FH_SIZED",
}


def planner_of(operator: Operator) -> Operator:
    """The operator whose arguments and plan serve this one: its base, unless their types differ."""

    def bound(op: Operator) -> set[tuple[str, str, bool, str]]:
        # A plan written in C takes a float for its double, and a fixed value for a parameter.
        is_written = not operator.root.formula
        return {
            (role, bound_type, p.kind == "scalar", p.value_type)
            for p in op.parameters
            for role in p.roles
            for bound_type in ["double " if is_written and p.kind == "float" else p.bound_type]
            if not (is_written and role in operator.fixed)
        }

    if operator.like:
        return operator.like
    return operator.root if bound(operator) == bound(operator.root) else operator


def _is_kept(parameter: Parameter) -> bool:
    return "refused" not in parameter.flags


def _arguments(operator: Operator) -> str:
    kept = filter(_is_kept, operator.parameters)
    fields = [f"{p.bound_type}{snake(role)};" for p in kept for role in p.roles]
    return block("typedef struct", fields, f" fh_{operator.stem}_args;")


def _plan_prototype(operator: Operator) -> str:
    declared = ["fh_call *call", f"const fh_{operator.stem}_args *args"]
    return listed(f"void fh_plan_{operator.stem}(", declared, ")")


def _table(operator: Operator, constants: dict[str, int]) -> list[str]:
    rows = []
    for p in filter(lambda p: p.is_tensor, operator.parameters):
        role = [{"in": "FH_IN", "out": "FH_OUT", "inout": "FH_IN_OUT"}[p.kind]]
        role += [name for flag, name in _ROLES.items() if flag in p.flags]
        role += ["FH_OPTIONAL"] if p.condition and "optional" not in p.flags else []
        dtypes = sum(1 << constants[f"ACL_{dtype}"] for dtype in p.dtypes)
        ranks = sum(1 << rank for rank in p.ranks) if len(p.ranks) <= MAX_RANK else 0
        rows.append(f'{{"{p.name}", {" | ".join(role)}, {dtypes:#x}, {ranks:#x}}},')
    fields = [f'"{operator.symbol}"', f"{operator.stem}_parameters", f"fh_rules_{operator.stem}"]
    return [
        f"extern const fh_chip_rule fh_rules_{operator.stem}[];",
        block(f"static const fh_parameter {operator.stem}_parameters[] =", [*rows, "{0},"], ";"),
        listed(f"const fh_operator fh_operator_{operator.stem} = {{", fields, "};"),
    ]


def _is_used(parameter: Parameter) -> str:
    """The C for a parameter's condition: `hasBias`, or `outputMask[1]`."""
    name, _, index = parameter.condition.removesuffix("]").partition("[")
    field = f"args.{snake(name)}"
    return f'fh_flag_at(&call, "{name}", {field}, {index})' if index else field


def _binding(operator: Operator, parameter: Parameter) -> list[str]:
    name, quoted = parameter.name, f'"{parameter.name}"'
    checks = []
    if parameter.is_tensor:
        row = [p for p in operator.parameters if p.is_tensor].index(parameter)
        value = f"fh_bind{'_list' if parameter.is_list else ''}(&call, {row}, {name})"
        if parameter.condition:
            used = _is_used(parameter)
            value = f"fh_bind_if(&call, {row}, {name}, {used})"
    elif binder := KINDS[parameter.kind].binder:
        choices = f', "{parameter.choices}"' if parameter.choices else ""
        value = f"{binder}(&call, {quoted}, {name}{choices})"
        if parameter.is_optional:
            bound = parameter.bound_type.strip()
            value = f"{name} ? {value} : {'NULL' if '*' in bound else f'({bound}){{0}}'}"
        if not _is_kept(parameter):
            value = f"fh_expect_empty(&call, {quoted}, {name})"
    else:
        value = name if _is_kept(parameter) else f"fh_expect_zero(&call, {quoted}, {name})"
        if parameter.limits:
            checks.append(
                listed("fh_expect_range(", ["&call", quoted, name, *parameter.limits], ");")
            )
    fields = "".join(f"args.{snake(role)} = " for role in parameter.roles)
    return [f"{fields if _is_kept(parameter) else ''}{value};", *checks]


def _entry_points(operator: Operator) -> list[str]:
    planner = planner_of(operator).stem
    first, second = prototypes(operator)
    # A condition is bound before the tensors that depend on it.
    ordered = sorted(operator.parameters, key=lambda p: bool(p.condition))
    fixed = operator.fixed if planner != operator.stem else {}
    phase_1 = [
        f"fh_call call = fh_call_begin(&fh_operator_{operator.stem});",
        f"fh_{planner}_args args{' = {0}' if operator.like or fixed else ''};",
        *(f"args.{snake(name)} = {value};" for name, value in operator.presets.items()),
        *(f"args.{snake(role)} = {value};" for role, value in fixed.items() if value),
        *(line for parameter in ordered for line in _binding(operator, parameter)),
        f"if (fh_call_ok(&call)) fh_plan_{planner}(&call, &args);",
        "return fh_call_finish(&call, workspaceSize, executor);",
    ]
    passed = [f"&fh_operator_{operator.stem}", "workspace", "workspaceSize", "executor", "stream"]
    return [block(first, phase_1), block(second, [listed("return fh_execute(", passed, ");")])]


def schema_files(
    schema: Schema, library: Library, programs: Programs, constants: dict[str, int]
) -> tuple[str, str]:
    """The header for the code beside the schema, and the source."""
    writer = FormulaWriter(library, programs)
    declarations, definitions = [], []
    for formula in schema.formulas:
        prototype, parts = writer.named(formula)
        declarations.append(f"{prototype};")
        definitions += parts
    for operator in schema.operators:
        if planner_of(operator) is operator:
            declarations.append(f"{_arguments(operator)}\n{_plan_prototype(operator)};")
            if operator.root.formula:
                definitions += writer.plan(operator, _plan_prototype(operator))
        definitions += [*_table(operator, constants), *_entry_points(operator)]
    public = sorted({f"aclnnop/aclnn_{operator.header}.h" for operator in schema.operators})
    includes = [f"{schema.path}.h", *public, *(f"plan/{name}.h" for name in _USED)]
    return (
        source_file(["plan/call.h"], declarations, header=True),
        source_file(includes, filter(None, ["\n".join(writer.declarations), *definitions])),
    )
