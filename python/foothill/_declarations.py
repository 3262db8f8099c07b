"""What the toolkit's headers declare, from the catalogue that its build wrote."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Variable:
    """A parameter or a field. The type has no `const` and no spaces before stars: `aclTensor*`."""

    name: str
    type: str
    array_length: str | None = None


@dataclass(frozen=True)
class Prototype:
    result: str
    parameters: tuple[Variable, ...]


class Declarations:
    def __init__(self, root: Path) -> None:
        found = json.loads((root / "share" / "foothill" / "api.json").read_bytes())
        self.constants: dict[str, int] = found["constants"]
        self.aliases: dict[str, str] = found["aliases"]
        self.operators: dict[str, Any] = found["operators"]
        self.structs = {name: _variables(fields) for name, fields in found["structs"].items()}
        self.functions = {
            name: Prototype(function["result"], _variables(function["parameters"]))
            for name, function in found["functions"].items()
        }


def _variables(entries: list[dict[str, Any]]) -> tuple[Variable, ...]:
    return tuple(Variable(**entry) for entry in entries)
