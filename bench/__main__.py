"""python -m bench: the operators beside PyTorch, oneDNN and OpenBLAS."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from .heap import keep_freed_memory
from .machine import warning_if_busy

_DTYPES = ("float32", "float16", "bfloat16", "float64", "int8", "int32", "int64")
_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "DNNL_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
# What holds the peers to the instructions that FOOTHILL_ISA leaves Foothill.
_PEER_LIMITS = {
    "avx2": _AVX2,
    "avx512": {"DNNL_MAX_CPU_ISA": "AVX512_CORE"},
    "avx512bf16": {"DNNL_MAX_CPU_ISA": "AVX512_CORE_BF16"},
}


def configure_peers() -> None:
    """The peers read these as they load, so this comes before any of them is imported."""
    os.environ |= _PEER_LIMITS.get(os.environ.get("FOOTHILL_ISA", "").strip().lower(), {})
    if threads := os.environ.get("FOOTHILL_NUM_THREADS"):
        os.environ |= {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    # Foothill's memory has huge pages, so PyTorch's gets them too.
    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"
    keep_freed_memory()
    # OpenBLAS would otherwise spin through the next route's turn.
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "22"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("-k", default="", metavar="REGEX", help="only the rows that match")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="of all routes")
    parser.add_argument("--sweep", action="store_true", help="odd and transposed shapes instead")
    parser.add_argument("--quick", action="store_true", help="no limits, torch.compile or files")
    parser.add_argument("--rounds", type=int, help="turns for each route: 9, or 3 for records")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), metavar="DIR")
    parser.add_argument("-v", "--verbose", action="store_true", help="show every peer's time")
    parser.add_argument("--records", action="store_true", help="a row for each test record instead")
    parser.add_argument("--growth", action="store_true", help="each record at ten times the size")
    parser.add_argument("--dtype", choices=_DTYPES, help="of the records' rows")
    parser.add_argument("--against", type=Path, metavar="TOOLKIT", help="race that build, no peers")
    options = parser.parse_args()
    options.records |= options.growth
    options.rounds = options.rounds or (3 if options.records else 9)
    if options.device != "cpu" and (options.records or options.against):
        parser.error("--records and --against are for the CPU device")
    if options.dtype and not options.records:
        parser.error("--dtype needs --records")
    if options.sweep and options.records:
        parser.error("--sweep and --records choose different rows")
    os.environ["FOOTHILL_DEVICE"] = options.device
    configure_peers()
    mode = next((name for name in ("against", "growth", "records") if vars(options)[name]), "run")
    with warning_if_busy():
        return int(importlib.import_module(f"bench.{mode}").run(options))


sys.exit(main())
