"""Builds the benchmark's C code, once for each version of it."""

import ctypes
import hashlib
import subprocess
from pathlib import Path

import foothill

NATIVE = Path(__file__).parent / "native"


def load_c(source: str, *flags: str) -> ctypes.CDLL:
    folder = foothill.toolkit_path() / "bench"
    library = folder / f"{hashlib.sha256(repr((source, flags)).encode()).hexdigest()[:16]}.so"
    if not library.exists():
        folder.mkdir(exist_ok=True)
        command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library), *flags]
        subprocess.run(command, input=source, text=True, check=True)
    return ctypes.CDLL(str(library))


def build_launches(toolkit: Path) -> Path:
    """The program that times a tiny launch on that toolkit. It is kept in the one under test."""
    folder = foothill.toolkit_path() / "bench"
    folder.mkdir(exist_ok=True)
    program = folder / f"launches-{hashlib.sha256(bytes(toolkit)).hexdigest()[:16]}"
    libraries = toolkit / "lib64"
    flags = [f"-I{toolkit}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lascendcl"]
    subprocess.run(["cc", "-O2", NATIVE / "launches.c", "-o", program, *flags], check=True)
    return program
