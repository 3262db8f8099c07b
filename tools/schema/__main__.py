"""Usage: python -m schema SOURCE_ROOT BUILD_DIR"""

import ast
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from . import catalogue, functions, fused
from .chips import attach_rules
from .declarations import read_headers
from .evaluate import Library
from .headers import public_headers
from .model import Schema, SchemaError
from .operators import schema_files
from .parse import parse_schema
from .programs import Program, Programs
from .routes import Routes

_FUNCTIONS = "prim/map_functions.table"
_SHARED_WITH_NVRTC = (
    "device/cuda/scalar.h",
    "device/cuda/map_arguments.h",
    "device/cuda/map_prelude.h",
    "prim/map_math.h",
)
_OWNED = ("generated", "include", "share/foothill")


def _texts(folder: Path, pattern: str) -> dict[str, str]:
    paths = sorted(folder.glob(pattern))
    return {p.relative_to(folder).as_posix(): p.read_text(encoding="utf-8") for p in paths}


def _library(source: Path, schemas: list[Schema]) -> Library:
    table = functions.parse_functions(_FUNCTIONS, (source / _FUNCTIONS).read_text(encoding="utf-8"))
    texts = ((schema.path, text) for schema in schemas for text in schema.definitions)
    nodes = [ast.parse(text, path).body[0] for path, text in texts]
    definitions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    _require_distinct([node.name for node in definitions] + [*{name for name, _ in table}])
    return Library(table, {node.name: node for node in definitions})


def _require_distinct(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise SchemaError(f"src: {', '.join(repeated)} must be declared once")


def generate(root: Path) -> dict[str, str]:
    """Each file's text, by its path in the build folder."""
    source = root / "src"
    schemas = [parse_schema(path, text) for path, text in _texts(source, "**/*.ops").items()]
    operators = sorted((op for s in schemas for op in s.operators), key=lambda op: op.name)
    _require_distinct([operator.name for operator in operators])
    attach_rules(schemas)
    headers = _texts(root / "include", "**/*.h") | public_headers(schemas)
    declarations = read_headers(headers.values())

    library, programs, files = _library(source, schemas), Programs(), {}
    table = library.functions
    by_folder: dict[Path, dict[Program, str]] = {}
    for schema in schemas:
        earlier = len(programs.names)
        texts = schema_files(schema, library, programs, declarations.constants)
        files[f"{schema.path}.h"], files[f"{schema.path}.c"] = texts
        own = by_folder.setdefault(Path(schema.path).parent, {})
        own.update(islice(programs.names.items(), earlier, None))
    for folder, own in by_folder.items():
        files[(folder / "cpu_fused.c").as_posix()] = fused.cpu_kernels(own, table)
    files |= {
        "catalogue.c": catalogue.c_catalogue(
            operators, Routes(source, schemas), declarations.constants
        ),
        "map/functions.inc": functions.enumeration(table),
        "map/limits.h": programs.limits(),
        "map/programs.c": programs.definitions(table),
        "map/cpu_functions.h": functions.cpu_functions(table),
        "map/cpu_kernels.c": functions.cpu_kernels(table),
        "map/cpu_fused.c": fused.cpu_table(programs),
        "map/cuda_source.h": functions.cuda_source(
            table, ((source / name).read_text(encoding="utf-8") for name in _SHARED_WITH_NVRTC)
        ),
    }
    return {
        **{f"generated/{path}": text for path, text in files.items()},
        **{f"include/{path}": text for path, text in headers.items()},
        "share/foothill/api.json": catalogue.json_catalogue(operators, declarations),
    }


def write(build: Path, files: dict[str, str]) -> None:
    """Leaves alone what has not changed, so that it is not compiled again."""
    for path in (path for folder in _OWNED for path in (build / folder).rglob("*")):
        if path.is_file() and path.relative_to(build).as_posix() not in files:
            path.unlink()
    for name, text in files.items():
        path = build / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    try:
        write(Path(sys.argv[2]), generate(Path(sys.argv[1])))
    except SchemaError as error:
        sys.exit(str(error))
