"""Whether all of an operator's work stays on a GPU, from the primitives that its plan can reach.

A test compares the answers with a trace of every operator.
"""

import re
from pathlib import Path

from .model import Schema
from .text import snake

# clang-format starts a definition at the margin, and ends it there or on the same line.
_DEFINITION = re.compile(r"^\w[^;{}()=]*?(\w+)\([^;{}]*\) \{(?:.*\}$|(?s:.*?)^\})", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_MAP = "FH_PRIM_MAP"


class Routes:
    def __init__(self, source: Path, schemas: list[Schema]) -> None:
        self._mentions: dict[tuple[Path | None, str], tuple[Path | None, set[str]]] = {}
        for path in (
            p
            for folder in ("ops", "plan", "hccl")
            for p in sorted(source.glob(f"{folder}/**/*.[ch]"))
        ):
            for match in _DEFINITION.finditer(_COMMENT.sub("", path.read_text(encoding="utf-8"))):
                scope = None if match[1].startswith("fh_") else path
                self._mentions[scope, match[1]] = path, set(re.findall(r"\w+", match[0]))
        for schema in schemas:
            names = [f"fh_emit_{formula.name}" for formula in schema.formulas]
            names += [f"fh_plan_{op.stem}" for op in schema.operators if op.root.formula]
            self._mentions |= {(None, name): (None, {_MAP}) for name in names}
        module = "".join(p.read_text(encoding="utf-8") for p in source.glob("device/cuda/*.c*"))
        self._native = set(re.findall(r"^const Driver fh_cuda_(\w+)", module, re.MULTILINE))

    def _primitives(self, function: str) -> set[str]:
        pending: list[tuple[Path | None, str]] = [(None, function)]
        seen, words = set(pending), set[str]()
        while pending:
            path, mentioned = self._mentions.get(pending.pop(), (None, set()))
            words |= mentioned
            called = {(scope, word) for word in mentioned for scope in (path, None)}
            pending += (called & self._mentions.keys()) - seen
            seen |= called
        return {
            word.removeprefix("FH_PRIM_").lower() for word in words if word.startswith("FH_PRIM_")
        }

    def _stays(self, primitive: str) -> bool:
        lowering = f"fh_lower_{primitive}"
        if primitive in self._native or (None, lowering) not in self._mentions:
            return primitive in self._native
        return all(map(self._stays, self._primitives(lowering) - {primitive}))

    def cuda_route(self, planner: str) -> str:
        primitives = self._primitives(f"fh_plan_{snake(planner)}")
        return "kernels" if all(map(self._stays, primitives)) else "staged"
