"""Compiles, with the real NVRTC, the kernels of maps that a simulated run has left in a folder.

Usage: check_kernels.py LIBNVRTC FOLDER [--all]

None may draw a warning or spill registers. Without --all, it takes the longest few, and enough of
the rest to cover every function, conversion and width of access.
"""

import ctypes
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

ARCHITECTURES = 80, 90
LONGEST = 10
FEATURES = re.compile(r"map_\w+|random_word|convert_any|Run<\d+, \d+>|ACL_\w+, ACL_\w+")


def telling(sources):
    seen = set()
    for place, path in enumerate(sorted(sources, key=lambda path: -len(sources[path]))):
        features = set(FEATURES.findall(sources[path].partition("__global__")[2]))
        if place < LONGEST or not features <= seen:
            yield path
        seen |= features


def complaints(nvrtc, source, architecture):
    options = f"-arch=sm_{architecture} --std=c++17 --fmad=false --ptxas-options=--warn-on-spills"
    listed = options.encode().split()
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"map.cu", 0, 0, 0) == 0
    status = nvrtc.nvrtcCompileProgram(program, len(listed), (ctypes.c_char_p * 4)(*listed))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode().strip() or (f"error {status}" if status else "")


def main(library, folder, everything=""):
    nvrtc = ctypes.CDLL(library)
    sources = {path: path.read_text() for path in sorted(Path(folder).glob("*.cu"))}
    assert sources, f"{folder} has no kernels"
    chosen = list(sources if everything else telling(sources))
    jobs = [(path, architecture) for path in chosen for architecture in ARCHITECTURES]
    with ThreadPoolExecutor(cpu_count()) as pool:
        logs = pool.map(lambda job: complaints(nvrtc, sources[job[0]], job[1]), jobs)
        failed = [
            f"{path}, sm_{sm}:\n{log}" for (path, sm), log in zip(jobs, logs, strict=True) if log
        ]
    if failed:
        sys.exit(f"{len(failed)} compilations failed; the first:\n{failed[0][:2000]}")
    print(f"NVRTC compiles {len(chosen)} of {len(sources)} kernels, with no warning or spill.")


main(*sys.argv[1:])
