"""The table of a map's functions, and what each device gets from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .dtypes import SUFFIXES, same_width_integer
from .model import SchemaError
from .text import block, source_file

_GROUPS = {
    "any": list(SUFFIXES),
    "float": ["FLOAT", "DOUBLE"],
    "integer": ["INT32", "INT64"],
    **{suffix: [dtype] for dtype, suffix in SUFFIXES.items()},
}
_SCALAR_TYPES = {"FLOAT": "float", "DOUBLE": "double", "INT32": "int32_t", "INT64": "int64_t"}
COSTLY = 0.15  # nanoseconds


@dataclass(frozen=True)
class Function:
    """One row, for one type."""

    name: str
    dtype: str
    arguments: tuple[str, ...]
    gives_truth: bool
    nanoseconds: float
    scalar: str
    vector: str

    @property
    def c_name(self) -> str:
        return f"map_{self.name}_{SUFFIXES[self.dtype]}"

    @property
    def result(self) -> str:
        return same_width_integer(self.dtype) if self.gives_truth else self.dtype

    def type_of(self, argument: str) -> str:
        return same_width_integer(self.dtype) if argument == "truth" else self.dtype


Functions = dict[tuple[str, str], Function]


def parse_functions(path: str, text: str) -> Functions:
    functions = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            head, scalar, vector = (column.strip() for column in line.split(";"))
            name, types, cost, *signature = head.split()
            arguments, arrow, _ = " ".join(signature).partition("->")
            for dtype in _GROUPS[types]:
                facts = tuple(arguments.split()), bool(arrow), float(cost), scalar, vector
                functions[name, dtype] = Function(name, dtype, *facts)
        except (ValueError, KeyError):
            raise SchemaError(f"src/{path}:{number}: cannot read this row") from None
    return functions


def enumeration(functions: Functions) -> str:
    names = dict.fromkeys(f"FH_MAP_{name.upper()}," for name, _ in functions)
    return source_file([], ["\n".join(names)])


def _definition(f: Function, qualifiers: str, types: dict[str, str], body: list[str]) -> str:
    declared = ", ".join(f"{types[f.type_of(name)]} {name}" for name in f.arguments)
    return block(f"{qualifiers} {types[f.result]} {f.c_name}({declared})", body)


def _spelt(expression: str, f: Function, types: dict[str, str], unsigned: str) -> str:
    """Fills in the casts (T), (U) and (M), and the suffix $."""
    own = types[f.dtype]
    casts = {"T": own, "U": unsigned if f.dtype.startswith("INT") else own}
    for letter, name in (casts | {"M": types[same_width_integer(f.dtype)]}).items():
        expression = expression.replace(f"({letter})", f"({name})")
    return expression.replace("$", SUFFIXES[f.dtype])


def _scalar_expression(f: Function) -> str:
    expression = f"-(M)({f.scalar})" if f.gives_truth else f.scalar
    return _spelt(expression, f, _SCALAR_TYPES, f"u{_SCALAR_TYPES[f.dtype]}")


def _vector_function(f: Function) -> str:
    suffix = SUFFIXES[f.dtype]
    types = {dtype: f"v{name}" for dtype, name in SUFFIXES.items()}
    route, *words = f.vector.split()
    if route == "lanes":
        lanes = ", ".join(f"{name}[i]" for name in f.arguments)
        one = _definition(f, "SIMD_INLINE", _SCALAR_TYPES, [f"return {_scalar_expression(f)};"])
        loop = f"for (int i = 0; i < VF{suffix[1:]}_LANES; i++) each[i] = {f.c_name}_lane({lanes});"
        body = [f"{types[f.result]} each;", loop, "return each;"]
        one = one.replace(f.c_name, f"{f.c_name}_lane")
        return f"{one}\n{_definition(f, 'SIMD_INLINE', types, body)}"
    if route == "sleef":
        name, bound = f.scalar.partition("(")[0], words[0 if f.dtype == "FLOAT" else -1]
        call = f"V{suffix.upper()}_LIBM{len(f.arguments)}"
        expression = f"{call}({name}, {bound}, {', '.join(f.arguments)})"
    else:
        expression = f.scalar if route == "same" else f.vector
    expression = f"(M)({expression})" if f.gives_truth else expression
    body = [f"return {_spelt(expression, f, types, f'vu{suffix[1:]}')};"]
    return _definition(f, "SIMD_INLINE", types, body)


def cpu_functions(functions: Functions) -> str:
    parts = map(_vector_function, functions.values())
    return source_file(
        ["device/cpu/simd/libm.h", "device/cpu/simd/special.h", "prim/map_math.h"],
        parts,
        header=True,
    )


def cpu_kernels(functions: Functions) -> str:
    parts, entries = [], []
    for f in functions.values():
        cast = (f"(v{SUFFIXES[f.type_of(name)]}){'abc'[i]}" for i, name in enumerate(f.arguments))
        untyped = ["(void)b, (void)c;", f"return (vf32){f.c_name}({', '.join(cast)});"]
        parts.append(block(f"SIMD_INLINE vf32 {f.c_name}_bits(vf32 a, vf32 b, vf32 c)", untyped))
        head = f"static void {f.c_name}_kernel(char *out, size_t bytes, const fh_strip in[3])"
        parts.append(block(head, [f"map_strip(out, bytes, in, {f.c_name}_bits);"]))
        entries.append(f".of[FH_MAP_{f.name.upper()}][ACL_{f.dtype}] = {f.c_name}_kernel,")
    parts.append(block("const fh_map_kernels FH_TARGETED(fh_map_functions) =", entries, ";"))
    return source_file(["device/cpu/map/kernels/strip.h", "map/cpu_functions.h"], parts)


def _on_bits(f: Function) -> str:
    """The function for a kernel that keeps each value as bits, and passes three."""
    typed = _definition(f, "FH_SHARED", _SCALAR_TYPES, [f"return {_scalar_expression(f)};"])
    taken = (
        f"from_bits<{_SCALAR_TYPES[f.type_of(name)]}>({'abc'[i]})"
        for i, name in enumerate(f.arguments)
    )
    head = f"FH_SHARED uint64_t {f.c_name}_bits(uint64_t a, uint64_t b, uint64_t c)"
    body = f"return to_bits({f.c_name}({', '.join(taken)}));"
    return f"{typed}\n{block(head, [body])}\n"


def cuda_source(functions: Functions, shared: Iterable[str]) -> str:
    """Texts for NVRTC: the `shared` headers, which cannot include anything there, and each row."""
    text = re.sub(r"(?m)^(#include|#pragma once| *//).*\n", "", "".join(shared))
    cases = "".join(
        f"case FH_MAP_{f.name.upper()} * FH_DTYPE_LIMIT + ACL_{f.dtype}:\n"
        f'  return {{"{f.c_name}_bits", R"text({_on_bits(f)})text"}};\n'
        for f in functions.values()
    )
    parts = [
        "namespace fh {",
        f'constexpr char kSharedText[] = R"text({text})text";',
        "struct FunctionText {\n  const char *name, *definition;\n};",
        "inline FunctionText function_text(int op, int type) {\n"
        f"switch (op * FH_DTYPE_LIMIT + type) {{\n{cases}}}\n__builtin_unreachable();\n}}",
        "}  // namespace fh",
    ]
    return source_file(["device/cuda/map_source.h"], parts, header=True)
