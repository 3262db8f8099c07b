"""What the library, the command, the docs and Python say of each operator."""

import json
from dataclasses import asdict

from .chips import c_rules
from .declarations import Declarations
from .headers import prototypes, summary
from .model import Operator
from .operators import planner_of
from .routes import Routes
from .text import block, source_file


def _literal(text: str) -> str:
    return "\n".join(json.dumps(line) for line in text.splitlines(keepends=True)) or '""'


def c_catalogue(operators: list[Operator], routes: Routes, constants: dict[str, int]) -> str:
    entries = []
    for op in operators:
        details = {
            "header": f"aclnnop/aclnn_{op.header}.h",
            "prototype": prototypes(op)[0],
            "summary": summary(op),
            "formOf": op.root.symbol,
            "cudaRoute": routes.cuda_route(planner_of(op).name),
        }
        fields = [f"&fh_operator_{op.stem},", f"{_literal(op.source)},"]
        fields += [f".details.{name} = {_literal(text)}," for name, text in details.items()]
        entries.append(block("", fields, ",").lstrip())
    parts = [
        *(c_rules(op, constants) for op in operators),
        "\n".join(f"extern const fh_operator fh_operator_{op.stem};" for op in operators),
        block("const fh_catalogue_entry fh_catalogue[] =", entries, ";"),
        f"const size_t fh_catalogue_length = {len(operators)};",
    ]
    return source_file(["plan/catalogue.h"], parts)


def json_catalogue(operators: list[Operator], declarations: Declarations) -> str:
    """Everything that the headers declare, and what each operator's tensors may be."""
    described = {
        op.name: {
            "symbol": op.symbol,
            "header": f"aclnnop/aclnn_{op.header}.h",
            "prototype": prototypes(op)[0],
            "summary": summary(op),
            "tensors": [
                {
                    "read": p.is_read,
                    "written": p.is_written,
                    "optional": p.is_optional,
                    "dtypes": sorted(declarations.constants[f"ACL_{name}"] for name in p.dtypes),
                    "ranks": [min(p.ranks), max(p.ranks)],
                }
                for p in op.parameters
                if p.is_tensor
            ],
        }
        for op in operators
    }
    return json.dumps({"operators": described, **asdict(declarations)}, separators=(",", ":"))
