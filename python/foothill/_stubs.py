"""Writes ops.pyi from the toolkit's catalogue: `python -m foothill._stubs FILE`."""

import sys
from pathlib import Path

from ._catalog import catalog
from ._operator import Operator, Parameter, find_operator

_PREAMBLE = """\
# Generated from the toolkit's catalogue.
from collections.abc import Sequence
from typing import SupportsComplex, SupportsFloat, TypeAlias

from ._tensor import TensorLike

_Scalar: TypeAlias = complex | SupportsComplex | SupportsFloat
"""

# Only for tensors does the toolkit say whether null is allowed.
_ANNOTATIONS = {
    "aclTensor*": "TensorLike",
    "aclTensorList*": "Sequence[TensorLike]",
    "aclScalar*": "_Scalar | None",
    "aclScalarList*": "Sequence[_Scalar] | None",
    "aclIntArray*": "Sequence[int] | None",
    "aclFloatArray*": "Sequence[float] | None",
    "aclBoolArray*": "Sequence[bool] | None",
    "aclDataType": "object",
    "char*": "str | None",
    "bool": "bool",
    "float": "float",
    "double": "float",
}


def _declaration(parameter: Parameter, after_optional: bool) -> str:
    annotation = _ANNOTATIONS.get(parameter.c_type, "int")
    if parameter.rule and parameter.rule.optional:
        return f"{parameter.name}: {annotation} | None = None"
    # Python cannot spell a required parameter that follows an optional one.
    return f"{parameter.name}: {annotation}{' = ...' if after_optional else ''}"


def _stub(operator: Operator) -> str:
    lines, after_optional = [], False
    for parameter in operator.parameters:
        lines.append(f"    {_declaration(parameter, after_optional)},\n")
        after_optional |= bool(parameter.rule and parameter.rule.optional)
    return f"def {operator.name}(\n{''.join(lines)}) -> None: ...\n"


def stubs() -> str:
    return "\n".join([_PREAMBLE, *(_stub(find_operator(name)) for name in sorted(catalog()))])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(stubs(), encoding="utf-8")
