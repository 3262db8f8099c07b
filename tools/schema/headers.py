"""The public headers, include/aclnnop/*.h."""

from .model import Header, Operator, Schema
from .text import comment, listed

_PHASE_2 = [
    "void *workspace",
    "uint64_t workspaceSize",
    "aclOpExecutor *executor",
    "aclrtStream stream",
]
_TEMPLATE = """\
{doc}#ifndef {guard}
#define {guard}

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {{
#endif

{body}#ifdef __cplusplus
}}
#endif

#endif
"""


def prototypes(operator: Operator) -> tuple[str, str]:
    declared = [f"{p.c_type}{p.name}" for p in operator.parameters]
    declared += ["uint64_t *workspaceSize", "aclOpExecutor **executor"]
    return (
        listed(f"aclnnStatus {operator.symbol}GetWorkspaceSize(", declared, ")"),
        listed(f"aclnnStatus {operator.symbol}(", _PHASE_2, ")"),
    )


def summary(operator: Operator) -> str:
    if operator.doc or operator.base is None:
        return operator.doc
    how = {
        "in place": operator.name.startswith("Inplace"),
        "for each member of the lists": operator.name.startswith("Foreach"),
        **{f"with {name} = {value}": True for name, value in operator.fixed.items()},
    }
    manner = "".join(f", {text}" for text, applies in how.items() if applies)
    return f"As aclnn{operator.base.name}{manner}:\n{operator.base.doc}".removesuffix(":\n")


def public_headers(schemas: list[Schema]) -> dict[str, str]:
    extras = {header.name: header for schema in schemas for header in schema.headers}
    members: dict[str, list[str]] = {name: [] for name in extras}
    for operator in (operator for schema in schemas for operator in schema.operators):
        doc = [comment(summary(operator))] if summary(operator) else []
        declarations = [f"{prototype};" for prototype in prototypes(operator)]
        members.setdefault(operator.header, []).append("\n".join(doc + declarations))
    files = {}
    for name, parts in members.items():
        extra = extras.get(name, Header(name))
        files[f"aclnnop/aclnn_{name}.h"] = _TEMPLATE.format(
            doc=f"{comment(extra.doc)}\n" if extra.doc else "",
            guard=f"FOOTHILL_ACLNNOP_ACLNN_{name.upper()}_H",
            body="".join(f"{part}\n\n" for part in parts + extra.declarations),
        )
    return files
