"""Fails unless a trace has every primitive. Usage: check_primitives.py TRACE"""

import json
import re
import sys
from pathlib import Path

table = Path(__file__).parents[2] / "src/prim/primitives.def"
declared = set(re.findall(r"^FH_PRIMITIVE\(\w+, (\w+)", table.read_text(), re.MULTILINE))
events = json.loads(Path(sys.argv[1]).read_text())
reached = {name for event in events for name in event.get("args", {}).get("primitives", [])}
assert declared == reached, f"tests/ops/quick.txt needs an operator for {declared - reached}"
print(f"All {len(declared)} primitives were reached.")
