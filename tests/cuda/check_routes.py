"""Compares the CUDA routes that `foothill ops` states with a trace of the operators' records.

Usage: check_routes.py COMMAND TRACE
"""

import json
import subprocess
import sys
from pathlib import Path

REFERENCE_OPERATORS = {
    "aclnnAddbmm",
    "aclnnIndex",
    "aclnnScatterList",
    "aclnnThnnFusedLstmCell",
    "aclnnTransposeQuantBatchMatMul",
}

command, trace = sys.argv[1:]
taken = {}
for event in json.loads(Path(trace).read_text()):
    route = event.get("args", {}).get("route")
    if route and not event["name"].startswith("Hccl") and taken.get(event["name"]) != "staged":
        taken[event["name"]] = "staged" if route.startswith("staged") else "kernels"

listed = json.loads(subprocess.check_output([command, "ops", "--json"]))
stated = {operator["name"]: operator["cuda_route"] for operator in listed}
assert taken.items() <= stated.items(), f"not as stated: {taken.items() - stated.items()}"
assert {taken[name] for name in REFERENCE_OPERATORS} == {"kernels"}
print(f"The routes of {len(taken)} operators are as stated.")
