"""The names by which a schema gives sets of dtypes."""

Dtypes = frozenset[str]


def _named(names: str) -> Dtypes:
    return frozenset(names.split())


FLOATS = _named("FLOAT FLOAT16 BF16")
REALS = FLOATS | {"DOUBLE"}
INDICES = _named("INT32 INT64")
INTEGERS = INDICES | _named("INT8 UINT8 INT16")
COMPLEXES = _named("COMPLEX64 COMPLEX128")
_FP8S = _named("FLOAT8_E4M3FN FLOAT8_E5M2")
_SCALARS = REALS | INTEGERS | _FP8S | _named("BOOL UINT16 UINT32 UINT64")

GROUPS = {
    "halves": FLOATS - {"FLOAT"},
    "floats": FLOATS,
    "reals": REALS,
    "fp8s": _FP8S,
    "fp4s": _named("FLOAT4_E2M1 FLOAT4_E1M2"),
    "indices": INDICES,
    "integers": INTEGERS,
    "numbers": REALS | INTEGERS,
    "complexes": COMPLEXES,
    "masks": _named("BOOL UINT8"),
    "ordered": REALS | INTEGERS | {"BOOL"},
    "movable": _SCALARS | COMPLEXES,
}
_KNOWN = GROUPS["movable"] | _named(
    "COMPLEX32 INT4 UINT1 FLOAT8_E8M0 HIFLOAT8 FLOAT4_E2M1 FLOAT4_E1M2"
)

# What a formula's values can be, by the suffix that C names give them.
SUFFIXES = {"FLOAT": "f32", "DOUBLE": "f64", "INT32": "i32", "INT64": "i64"}
PARTS = {"COMPLEX64": "FLOAT", "COMPLEX128": "DOUBLE"}


def parse_dtypes(text: str) -> Dtypes:
    """`numbers|BOOL`."""
    found: Dtypes = frozenset()
    for name in text.split("|"):
        if name not in GROUPS and name not in _KNOWN:
            raise ValueError(f"{name!r} is no dtype, nor one of {', '.join(GROUPS)}")
        found |= GROUPS.get(name, {name})
    return found


def working_types(dtypes: Dtypes) -> list[str]:
    """The types in which fh_emit_elementwise may work on tensors of these dtypes."""
    needed = {
        "FLOAT": FLOATS,
        "DOUBLE": {"DOUBLE"},
        "INT32": INTEGERS | {"BOOL"},
        "INT64": INTEGERS | {"BOOL"},
        "COMPLEX64": {"COMPLEX32", "COMPLEX64"},
        "COMPLEX128": COMPLEXES,
    }
    return [working for working, members in needed.items() if dtypes & members]


def same_width_integer(dtype: str) -> str:
    return "INT64" if dtype in ("DOUBLE", "INT64") else "INT32"
