"""Compiles the kernels of maps with the real NVRTC. None may draw a warning or spill registers.

Usage: check_kernels.py LIBNVRTC PLAIN_SOURCES FOLDER

It takes the plain kernel of every program in the library, from the module PLAIN_SOURCES. Of the
specialised kernels that a simulated run has left in FOLDER, it takes the longest few, and enough of
the rest to cover every function, conversion and width of access.
"""

import ctypes
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

ARCHITECTURES = 80, 90
LONGEST, TOGETHER = 10, 40
FEATURES = re.compile(r"map_\w+|random_word|Run<\d+, \d+>|ACL_\w+, ACL_\w+")
END_OF_PRELUDE = "using namespace fh;\n"


def plain_sources(path):
    module = ctypes.CDLL(path)
    module.plain_source.restype = ctypes.c_char_p
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", path], text=True)
    return {
        name: module.plain_source(ctypes.byref(ctypes.c_char.in_dll(module, name))).decode()
        for name in re.findall(r"^fh_program_\w+", symbols, re.MULTILINE)
    }


def telling_sources(folder):
    sources = {f"map_{path.stem}": path.read_text() for path in sorted(Path(folder).glob("*.cu"))}
    specialised = [name for name in sources if "Run<" in sources[name].partition("__global__")[2]]
    seen = set()
    for place, name in enumerate(sorted(specialised, key=lambda name: -len(sources[name]))):
        features = set(FEATURES.findall(sources[name].partition("__global__")[2]))
        if place < LONGEST or not features <= seen:
            yield name, sources[name]
        seen |= features


def joined(sources):
    """The distinct kernels, several to a program, since NVRTC is slow to start."""
    by_prelude = {}
    for source, name in {source: name for name, source in sources.items()}.items():
        prelude, kernel = source.split(END_OF_PRELUDE)
        renamed = kernel.replace("\nmap(", f"\n{name}(")
        by_prelude.setdefault(prelude, []).append(f"namespace of_{name} {{\n{renamed}}}\n")
    for prelude, kernels in by_prelude.items():
        for first in range(0, len(kernels), TOGETHER):
            yield prelude + END_OF_PRELUDE + "".join(kernels[first : first + TOGETHER])


def complaints(library, job):
    nvrtc, (source, architecture) = ctypes.CDLL(library), job
    options = f"-arch=sm_{architecture} --std=c++17 --fmad=false --ptxas-options=--warn-on-spills"
    listed = options.encode().split()
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"map.cu", 0, 0, 0) == 0
    status = nvrtc.nvrtcCompileProgram(program, len(listed), (ctypes.c_char_p * 4)(*listed))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    said = log.value.decode().strip() or (f"error {status}" if status else "")
    return said and f"sm_{architecture}: {said[:2000]}"


def main(library, module, folder):
    plain, specialised = plain_sources(module), dict(telling_sources(folder))
    assert plain and specialised, "there are no kernels"
    jobs = product(joined(specialised | plain), ARCHITECTURES)
    with ProcessPoolExecutor() as pool:
        if failures := list(filter(None, pool.map(partial(complaints, library), jobs))):
            sys.exit("\n".join(failures))
    print(f"NVRTC compiles {len(plain)} plain kernels and {len(specialised)} specialised ones.")


if __name__ == "__main__":
    main(*sys.argv[1:])
