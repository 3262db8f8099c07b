"""python -m bench.checker_cost: what the checker costs, switched on and switched off.

"Off" is compared with a build from which every observer has been cut. llama.cpp is measured too if
LLAMA_MODELS is set, as it is for bench.llama_speed.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import foothill

from .compiler import build_launches

ROOT = Path(__file__).resolve().parent.parent
DECODE_TOKENS = 48

# With these, the compiler sees that no observer is ever set, and drops the tests for one.
CUTS = [
    ("runtime/observer.h", "extern fh_observer_hooks", "static const fh_observer_hooks"),
    ("runtime/observer.c", "fh_observer_hooks fh_observer;", ""),
    ("base/handle.c", "observer = new_observer;", ""),
    ("plan/call.c", "observer = new_observer;", ""),
]


def output_of(*command: str | Path, **variables: str) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    # A checked run fails if it has findings, but has still been timed.
    if done.returncode and not (done.stdout and "FOOTHILL_CHECK" in variables):
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def build_unobserved(folder: Path) -> Path:
    """Returns the new toolkit. Times of change are kept, so that a second build is quick."""
    for part in ("src", "include", "cmake", "examples"):
        shutil.rmtree(folder / part, ignore_errors=True)
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy2(ROOT / "CMakeLists.txt", folder)
    for observer in ("check/checker.c", "trace/tracer.c"):
        (folder / "src" / observer).unlink()
    for name, old, new in CUTS:
        path = folder / "src" / name
        if old not in path.read_text():
            sys.exit(f"src/{name} no longer holds `{old}`")
        path.write_text(path.read_text().replace(old, new))
        shutil.copystat(ROOT / "src" / name, path)
    options = ["-GNinja", "-DFOOTHILL_TESTS=OFF", "-DFOOTHILL_CUDA=OFF"]
    output_of("cmake", "-S", folder, "-B", folder / "build", *options)
    output_of("cmake", "--build", folder / "build", "--target", "foothill")
    return folder / "build"


def decode(path: Path, rounds: int) -> None:
    """Prints the best tokens a second, and the KiB by which peak memory grew after one round."""
    from llama.session import Session

    session = Session(path, ascend=True, flash_attention=True, threads=1)
    rates, peaks = [], []
    for _ in range(rounds):
        session.forget()
        begin = time.perf_counter()
        for token in range(DECODE_TOKENS):
            session.feed([token])
        rates.append(DECODE_TOKENS / (time.perf_counter() - begin))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    session.close()
    print(max(rates), peaks[-1] - peaks[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", default="Q8_0", type=str.upper)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--decode", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.decode:
        decode(options.decode, options.rounds)
        return

    toolkit = foothill.toolkit_path()
    unobserved = build_unobserved(toolkit / "bench/unobserved")
    program = build_launches(toolkit)
    modes = {
        "no observers": {"LD_PRELOAD": str(unobserved / "lib64/libfoothill.so")},
        "checker off": {"LD_PRELOAD": str(toolkit / "lib64/libfoothill.so")},
        "checker on": {"LD_PRELOAD": str(toolkit / "lib64/libfoothill.so"), "FOOTHILL_CHECK": "1"},
    }
    times = [
        [float(output_of(program, **variables)) for variables in modes.values()]
        for _ in range(options.rounds)
    ]
    print("| Build | A tiny launch, ns | Ratio to no observers |\n|---|---:|---:|")
    for i, name in enumerate(modes):
        ratio = statistics.median(row[i] / row[0] for row in times)
        print(f"| {name} | {statistics.median(row[i] for row in times):.0f} | {ratio:.3f} |")

    if "LLAMA_MODELS" not in os.environ:
        return
    from llama.model import gguf_file

    model = gguf_file(Path(os.environ["LLAMA_MODELS"]), options.weights)
    again = ["-m", "bench.checker_cost", f"--decode={model}", f"--rounds={options.rounds}"]
    print(
        f"\n| Build | {options.weights} tokens a second | Growth of memory, KiB |\n|---|---:|---:|"
    )
    for name, variables in modes.items():
        rate, growth = output_of(sys.executable, *again, **variables).split()
        print(f"| {name} | {float(rate):.0f} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
