"""What the headers declare, the libraries export, under each of Ascend's library names."""

import ctypes
import re
import subprocess

import pytest

from foothill.capi import api

ASCEND_LIBRARIES = ["ascendcl", "nnopbase", "opapi", "acl_op_compiler", "runtime", "hccl"]
ASCEND_LIBRARIES += ["acl_tdt_channel", "ge_runner", "graph", "hcomm"]
HOOKS = {"InitHugeMemThreadLocal", "UnInitHugeMemThreadLocal", "ReleaseHugeMem"}


def defined_in(path):
    return set(re.findall(r"^(?!static)\w+ \*?(\w+)\(", path.read_text(), re.MULTILINE))


@pytest.fixture(scope="module")
def unsupported(source_root):
    return defined_in(source_root / "src/runtime/api/unsupported.c")


@pytest.fixture(scope="module")
def exported(toolkit):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols"]
    return set(
        subprocess.check_output([*command, toolkit / "lib64/libfoothill.so"], text=True).split()
    )


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_each_header_compiles_alone(toolkit, language, standard, tmp_path):
    headers = sorted((toolkit / "include").glob("*/**/*.h"))
    assert len(headers) > 5
    units = [tmp_path / str(number) for number in range(len(headers))]
    for unit, header in zip(units, headers, strict=True):
        unit.write_text(f'#include "{header}"\nint unit_is_not_empty;\n')
    flags = ["-fsyntax-only", f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run(["gcc", *flags, f"-I{toolkit}/include", "-x", language, *units], check=True)


def test_exports_are_what_the_headers_declare(exported, unsupported, source_root):
    unconfirmed = defined_in(source_root / "src/runtime/api/unconfirmed.c")
    for path in source_root.glob("src/ops/aclop/*.c"):
        unconfirmed |= defined_in(path)
    assert exported - unsupported - unconfirmed - HOOKS == set(api().declarations.functions)


def test_exports_keep_to_the_public_prefixes(exported, unsupported):
    others = {name for name in exported if not re.match("acl|Acl|Hccl|foothill", name)}
    assert others - unsupported == HOOKS


def test_what_only_lets_a_client_load_refuses_by_name(toolkit, unsupported):
    library = ctypes.CDLL(toolkit / "lib64/libfoothill.so")
    library.aclGetRecentErrMsg.restype = ctypes.c_char_p
    assert len(unsupported) > 10
    for name in unsupported:
        assert library[name]() == 207000
        assert library.aclGetRecentErrMsg().decode().startswith(f"{name}: Foothill does not")


def test_compat_does_not_count_those_as_supported(toolkit, tmp_path):
    (tmp_path / "dump.c").write_text("void f(void) { aclmdlInitDump(); aclFinalize(); }")
    command = [toolkit / "bin/foothill", "compat", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "aclmdlInitDump" in result.stdout and "1 of the 2" in result.stdout


def address(function):
    return ctypes.cast(function, ctypes.c_void_p).value


@pytest.mark.parametrize("name", ASCEND_LIBRARIES)
def test_dlopen_of_any_name_reaches_the_one_implementation(toolkit, exported, name):
    real = ctypes.CDLL(toolkit / "lib64/libfoothill.so")
    named = ctypes.CDLL(toolkit / f"lib64/lib{name}.so")
    assert [s for s in exported if address(named[s]) != address(real[s])] == []


@pytest.mark.parametrize("name", ASCEND_LIBRARIES)
def test_linking_with_any_one_name_resolves_every_symbol(toolkit, exported, name, tmp_path):
    declarations = "".join(f"void {symbol}(void);\n" for symbol in exported)
    source = f"""{declarations}
        void (*volatile functions[])(void) = {{{", ".join(exported)}}};
        int main(void) {{ return functions[0] == 0; }}"""
    libraries = [f"-L{toolkit}/lib64", f"-Wl,-rpath,{toolkit}/lib64,-z,now", f"-l{name}"]
    command = ["gcc", "-x", "c", "-", "-o", tmp_path / "program", *libraries]
    subprocess.run(command, input=source, text=True, check=True)
    subprocess.run([tmp_path / "program"], check=True)
