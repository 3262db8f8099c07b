"""Checks each operator's `source` mark against a checkout of that client.

    python tools/check_sources.py op-plugin=DIR torch_npu=DIR asnumpy=DIR ggml=DIR

An operator that is marked with one of the given clients must be named in that client's C++ or
YAML files, outside comments and tests of presence. For each that is not, this prints the clients
that do name it.
"""

import re
import sys
from pathlib import Path

from schema.parse import SOURCES, parse_schema

SUFFIXES = {".c", ".cc", ".cpp", ".h", ".hpp", ".yaml"}
COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/|^\s*#(?!\s*define).*", re.MULTILINE)
# A macro that pastes "aclnn" in front of a name, and one that only asks whether a name exists.
GGML_CALL = re.compile(r"GGML_CANN_CALL_ACLNN_OP\(\s*\w+,\s*")
PROBE = re.compile(r"DO_COMPATIBILITY\w*\(\s*\w+")


def names_in(checkout: Path) -> set[str]:
    # torch_npu's package holds headers under a licence that forbids us to use them.
    files = (
        path
        for path in checkout.rglob("*")
        if path.suffix in SUFFIXES
        and not {"third_party", "include"} & set(path.relative_to(checkout).parts)
    )
    code = (COMMENT.sub("", path.read_text(errors="replace")) for path in files)
    code = (PROBE.sub("", GGML_CALL.sub("aclnn", text)) for text in code)
    names = (name for text in code for name in re.findall(r"\bacl\w+", text))
    return {name.removesuffix("GetWorkspaceSize") for name in names}


def main(arguments: list[str]) -> int:
    checkouts = {client: Path(path) for client, _, path in (a.partition("=") for a in arguments)}
    if not checkouts or not all(c in SOURCES and path.is_dir() for c, path in checkouts.items()):
        print(__doc__, file=sys.stderr)
        return 2
    named = {client: names_in(path) for client, path in checkouts.items()}
    checked = wrong = 0
    for path in sorted((Path(__file__).parent.parent / "src").rglob("*.ops")):
        for operator in parse_schema(str(path), path.read_text(encoding="utf-8")).operators:
            checked += operator.source in named
            if operator.source in named and operator.symbol not in named[operator.source]:
                others = [client for client, names in named.items() if operator.symbol in names]
                print(f"{path}: {operator.source} does not name {operator.symbol}; {others} do")
                wrong += 1
    print(f"{checked - wrong} of {checked} marks hold.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
