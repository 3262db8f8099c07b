"""What a schema declares."""

from dataclasses import dataclass, field

from .dtypes import Dtypes
from .text import snake

MAX_RANK = 8


@dataclass(frozen=True)
class Kind:
    """A kind of parameter other than a tensor."""

    c_type: str
    bound_type: str
    binder: str = ""  # none where the argument is its own value
    value_type: str = ""  # in a formula


KINDS = {
    "scalar": Kind("const aclScalar *", "const fh_number *", "fh_bind_scalar", "T"),
    "option": Kind("const aclScalar *", "const fh_number *", "fh_bind_scalar", "T"),
    "scalars": Kind("const aclScalarList *", "fh_numbers ", "fh_bind_scalars", "T"),
    "ints": Kind("const aclIntArray *", "fh_ints ", "fh_bind_ints"),
    "bools": Kind("const aclBoolArray *", "fh_bools ", "fh_bind_bools"),
    "floats": Kind("const aclFloatArray *", "fh_floats ", "fh_bind_floats"),
    "string": Kind("const char *", "const char *", "fh_bind_string"),
    "choice": Kind("const char *", "int64_t ", "fh_bind_choice", "INT64"),
    "dtype": Kind("aclDataType ", "fh_dtype "),
    "product_math": Kind("int8_t ", "int8_t ", "fh_bind_product_math"),
    "convolution_math": Kind("int8_t ", "int8_t ", "fh_bind_convolution_math"),
    "bool": Kind("bool ", "bool ", value_type="bool"),
    "float": Kind("float ", "float ", value_type="T"),
    "double": Kind("double ", "double ", value_type="T"),
    "int": Kind("int ", "int ", value_type="INT64"),
    **{
        name: Kind(f"{name}_t ", f"{name}_t ", value_type="INT64")
        for name in ("int8", "int32", "int64", "uint32", "uint64")
    },
}
DIRECTIONS = ("in", "out", "inout")


@dataclass(frozen=True)
class Parameter:
    """`kind` is a direction for a tensor, and otherwise a key of KINDS."""

    name: str
    kind: str
    roles: tuple[str, ...]  # the names under which the plan or the formula knows it
    dtypes: Dtypes = frozenset()
    ranks: frozenset[int] = frozenset(range(MAX_RANK + 1))
    flags: frozenset[str] = frozenset()
    count: int = 0  # of an array of views, in a named formula
    value_type: str = ""  # of a tensor that takes no part in promotion
    limits: tuple[str, str] | None = None
    choices: str = ""  # the words that a string may be, between bars
    condition: str = ""  # the parameter that says whether this one is used

    @property
    def is_tensor(self) -> bool:
        return self.kind in DIRECTIONS

    @property
    def is_read(self) -> bool:
        return self.kind != "out"

    @property
    def is_written(self) -> bool:
        return self.kind in ("out", "inout")

    @property
    def is_optional(self) -> bool:
        return bool(self.flags & {"optional", "refused"} or self.condition)

    @property
    def is_list(self) -> bool:
        return "list" in self.flags

    @property
    def c_type(self) -> str:
        if not self.is_tensor:
            return KINDS[self.kind].c_type
        qualifier = "const " if self.kind == "in" or "const" in self.flags else ""
        return f"{qualifier}aclTensor{'List' if self.is_list else ''} *"

    @property
    def bound_type(self) -> str:
        if not self.is_tensor:
            return KINDS[self.kind].bound_type
        return "fh_view_list " if self.is_list else "const fh_view *"


@dataclass
class Formula:
    """Statements in Python's syntax. `types` is empty where PyTorch's promotion picks the type."""

    name: str
    parameters: tuple[Parameter, ...]
    origin: str
    lines: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    fusion: str = ""  # "rows" or "pairs"
    rounds_inputs: bool = False


@dataclass(frozen=True)
class ChipRule:
    """As in plan/chip_rule.h."""

    operator: str
    chips: tuple[str, ...]
    source: str
    refuses: bool
    origin: str
    kind: str = "HAS"
    text: str = "the operator is supported"
    parameter: str = ""
    dtypes: Dtypes = frozenset()
    numbers: tuple[str, ...] = ()


@dataclass
class Operator:
    name: str
    parameters: tuple[Parameter, ...]
    source: str
    header: str
    doc: str = ""
    rules: list[ChipRule] = field(default_factory=list)
    formula: Formula | None = None
    base: "Operator | None" = None  # whose plan or formula serves it
    fixed: dict[str, float] = field(default_factory=dict)  # the base's parameters that it lacks
    # Another whose plan serves it, and the C for those of that one's arguments that are not just 0.
    like: "Operator | None" = None
    presets: dict[str, str] = field(default_factory=dict)
    prefix: str = "aclnn"

    @property
    def symbol(self) -> str:
        return self.prefix + self.name

    @property
    def root(self) -> "Operator":
        return self.base or self

    @property
    def stem(self) -> str:
        return snake(self.name)


@dataclass
class Header:
    """A public header's text, beyond its operators."""

    name: str
    doc: str = ""
    declarations: list[str] = field(default_factory=list)


@dataclass
class Schema:
    path: str  # from src/
    operators: list[Operator] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    headers: list[Header] = field(default_factory=list)
    rules: list[ChipRule] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)  # of functions for formulas


class SchemaError(Exception):
    """Its message starts with a file and a line."""
