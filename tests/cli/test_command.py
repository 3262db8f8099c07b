"""The `foothill` command, run from a toolkit that was moved to an awkward path."""

import json
import os
import pydoc
import shutil
import subprocess

import pytest

import foothill


@pytest.fixture(scope="module")
def moved(toolkit, tmp_path_factory):
    root = tmp_path_factory.mktemp("toolkit") / "l'été $(chaud) à 東京"
    for folder in ("bin", "include", "lib64"):
        shutil.copytree(toolkit / folder, root / folder)
    shutil.copy(toolkit / "set_env.sh", root)
    return root


@pytest.fixture(scope="module")
def command(moved):
    def run(*arguments, status=0, **variables):
        line, environment = [moved / "bin/foothill", *arguments], os.environ | variables
        result = subprocess.run(line, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


def compile_c(source, output, *flags):
    subprocess.run(["gcc", "-xc", "-", "-o", output, *flags], input=source, text=True, check=True)
    return output


@pytest.mark.parametrize("name", ["info", "env", "run", "check", "ops", "compat"])
def test_help_and_usage_errors(command, name):
    assert f"  {name} " in command("--help")
    assert f"Usage: foothill {name}" in command(name, "--help")
    assert "--nonsense" in command(name, "--nonsense", status=2)


def test_missing_words_are_usage_errors(command):
    assert "Usage" in command(status=2)
    assert "'infos'" in command("infos", status=2)
    assert "name a program" in command("run", status=2)
    assert "name a binary" in command("compat", status=2)


def test_output_that_cannot_be_written_is_an_error(moved):
    with open("/dev/full", "w") as full:
        assert subprocess.run([moved / "bin/foothill", "ops"], stdout=full).returncode == 2


def test_info_shows_the_settings_in_force(command):
    settings = {"FOOTHILL_SOC": "ascend310p3", "FOOTHILL_ISA": "Portable"}
    settings |= {"FOOTHILL_NUM_THREADS": "3", "FOOTHILL_DEVICE_COUNT": "2"}
    info = json.loads(command("info", "--json", **settings))
    assert (info["chip"], info["isa"], info["threads"]) == ("Ascend310P3", "portable", 3)
    assert len(info["devices"]) == 2
    assert command("--version") == f"foothill {info['version']}\n"
    assert all(word in command("info", **settings) for word in ("Ascend310P3", "portable", "igfo"))


def test_info_names_a_misspelt_setting(command):
    assert command("info", status=2, FOOTHILL_SOC="Ascend9000").count("FOOTHILL_SOC") == 1


@pytest.mark.parametrize("launcher", ["run", "check"])
def test_a_program_that_ignores_the_error_text_still_shows_why_it_cannot_start(
    command, moved, tmp_path, launcher
):
    source = "int aclInit(const char *);\nint main(void) { return aclInit(0) ? 9 : 0; }"
    program = compile_c(source, tmp_path / "terse", f"-L{moved}/lib64", "-lascendcl")
    assert "FOOTHILL_SOC" in command(launcher, "--soc", "Ascend9000", program, status=9)


@pytest.mark.parametrize(
    ("enter", "python_folders"),
    [('eval "$("$0/bin/foothill" env)"', []), ('. "$0/set_env.sh"', ["lib"])],
)
def test_environment_survives_the_shell_and_being_set_twice(moved, enter, python_folders):
    script = f'{enter}; printf "%s\\n" "$ASCEND_HOME_PATH" "$LD_LIBRARY_PATH";' * 2
    printed = subprocess.check_output(["bash", "-euc", script, moved], env={"PATH": "/bin"})
    home, libraries, *again = printed.decode().splitlines()
    first, *others = libraries.split(":")
    assert (home, first) == (str(moved), f"{moved}/lib64")
    assert [os.path.basename(folder) for folder in others] == python_folders
    assert again == [home, libraries]


def test_env_as_json(command, moved):
    assert json.loads(command("env", "--json"))["ASCEND_TOOLKIT_HOME"] == str(moved)


def test_run_overrules_the_rpath_in_a_program_and_its_children(command, tmp_path):
    library = 'const char *aclrtGetSocName(void) { return "other toolkit"; }\n'
    library += "int puts(const char *);\n"
    library += '__attribute__((constructor)) static void greet(void) { puts("loaded"); }'
    compile_c(library, tmp_path / "libascendcl.so", "-shared", "-fPIC")
    source = "#include <stdio.h>\nconst char *aclrtGetSocName(void);\n"
    source += "int main(void) { puts(aclrtGetSocName()); }"
    rpath = f"-Wl,--disable-new-dtags,-rpath,{tmp_path}"
    program = compile_c(source, tmp_path / "my program", f"-L{tmp_path}", "-lascendcl", rpath)

    assert subprocess.check_output(program) == b"loaded\nother toolkit\n"
    assert command("run", "--soc", "Ascend310P3", program) == "Ascend310P3\n"
    assert command("run", "sh", "-c", 'cd / && "$0"', program) == "Ascend910B3\n"


def test_run_passes_on_arguments_and_status(command, tmp_path):
    script = 'echo "$FOOTHILL_NUM_THREADS $FOOTHILL_DEVICE $*"; exit 7'
    line = ["--threads=3", "--device", "cpu", "sh", "-c", script, "sh", "--soc", "--help"]
    assert command("run", *line, status=7) == "3 cpu --soc --help\n"
    assert "absent" in command("run", tmp_path / "absent", status=127)
    assert str(tmp_path) in command("run", tmp_path, status=126)


def test_ops_lists_every_operator(command):
    listed = {operator["name"]: operator for operator in json.loads(command("ops", "--json"))}
    assert set(listed) == {getattr(foothill.ops, name).symbol for name in dir(foothill.ops)}
    x1 = listed["aclnnTransposeQuantBatchMatMul"]["tensors"][0]
    assert (x1["name"], x1["dtypes"]) == ("x1", ["FLOAT8_E5M2", "FLOAT8_E4M3FN"])


def test_ops_matches_parts_of_names_in_any_case(command):
    def names(pattern):
        return [operator["name"] for operator in json.loads(command("ops", "--json", pattern))]

    assert names("SCATTERLIST") == ["aclnnScatterList"]
    assert names("aclnnIn*eAddbmm") == ["aclnnInplaceAddbmm"]
    assert "no operator" in command("ops", "teleport", status=1)


def test_ops_and_help_give_the_prototype_and_the_header(command):
    prototype = "aclnnProdDimGetWorkspaceSize(const aclTensor *self, int64_t dim, bool keepDim,"
    for text in command("ops", "ProdDim"), pydoc.render_doc(foothill.ops.ProdDim):
        assert "#include <aclnnop/aclnn_prod.h>" in text
        assert prototype in text


def test_the_operator_table_is_current(command, source_root):
    written = (source_root / "docs/operator-table.md").read_text()
    assert written == command("ops", "--markdown"), "run `make operator-table`"


def missing(command, path, status):
    report = json.loads(command("compat", "--json", path, status=status))
    return [entry["name"] for entry in report["missing"]], report["needed"]


@pytest.mark.parametrize("kind", [["-c"], ["-shared", "-fPIC", "-s"]])
def test_compat_reads_what_a_binary_imports(command, tmp_path, kind):
    source = "int aclInit(void *), aclmdlExecute(void), acl_get_file(void);\n"
    source += "int aclOwn(void) { return aclInit(0) + aclmdlExecute() + acl_get_file(); }"
    binary = compile_c(source, tmp_path / 'ça "va"', *kind)
    assert missing(command, binary, status=1) == (["aclmdlExecute"], 2)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_compat_reads_a_source_tree(command, tmp_path, newline):
    source = """\ufeff#include <acl/acl.h>
        # include "aclnnop/aclnn_teleport.h"
        // aclrtInComment();
        static int aclOwnHelper(int x) { return x; } /* aclrtInBlockComment() */
        void f(aclrtStream stream, aclmdlDesc *aclModel) {
          log('"', "aclrtInString() failed", aclDataType(1'000));
          aclrtSynchronizeStream (stream); aclmdlExecute(aclOwnHelper(0));
          LAUNCH(aclnnTeleport, aclModel);
          dlsym(library, "aclprofStart");
        }"""
    for folder, text in (("src é", source), (".git", "aclrtHidden();")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "main.CPP").write_text(text, newline=newline)
    (tmp_path / "notes.txt").write_text("aclrtInNotes();")
    (tmp_path / "loop").symlink_to(tmp_path)
    expected = ["aclmdlDesc", "aclmdlExecute", "aclnnTeleport", "aclnnop/aclnn_teleport.h"]
    assert missing(command, tmp_path, status=1) == ([*expected, "aclprofStart"], 7)


def test_compat_passes_the_examples(command, source_root):
    names, needed = missing(command, source_root / "examples", status=0)
    assert names == [] and needed > 20


def test_compat_says_what_it_could_not_read(command, moved, tmp_path):
    (tmp_path / "cut").write_bytes((moved / "bin/foothill").read_bytes()[:5000])
    (tmp_path / "wide.c").write_text("aclInit(0);", encoding="utf-16")
    (tmp_path / "script.sh").write_text("true")
    causes = {"cut": "damaged", "wide.c": "UTF-8", "script.sh": "neither", "absent": "No such file"}
    for name, cause in causes.items():
        assert cause in command("compat", tmp_path / name, status=2)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.c", "void *p = aclmdlExecute;", ["aclmdlExecute"]),
        ("a.c", "void f() { run(&aclmdlExecute, (void *)aclFoo); }", ["aclFoo", "aclmdlExecute"]),
        ("a.c", "int f() { return aclmdlExecute /* all */ // of it\n (0); }", ["aclmdlExecute"]),
        (
            "a.c",
            "void f(const aclmdlDataset *inputs, aclmdlDesc);",
            ["aclmdlDataset", "aclmdlDesc"],
        ),
        ("a.c", "int kind = ACL_MEMCPY_TELEPORT;", ["ACL_MEMCPY_TELEPORT"]),
        ("a.c", '#include "aclnn_teleport.h"\n#include <acl.h>', ["aclnn_teleport.h"]),
        ("a.c", "#include <acl/ops/acl_dvpp.h>", ["acl/ops/acl_dvpp.h"]),
        ("a.c", 'const char *names[] = {"aclmdlExecute", 0};', ["aclmdlExecute"]),
        ("a.cpp", '#include "kernel_operator.h"', ["Ascend C"]),
        ("a.cpp", "using namespace AscendC;", ["Ascend C"]),
        ("a.cpp", "__global__ __aicore__ void add(int) {}", ["Ascend C"]),
        ("a.asc", "void add(int) {}", ["Ascend C"]),
        ("a.cpp", "atb::Operation *op;", ["ATB"]),
        ("a.cpp", "ge :: Session session;", ["the graph engine"]),
        ("a.py", "import os, acl", ["the acl Python package"]),
        ("a.py", "try: from acl.rt import malloc\nexcept: pass", ["the acl Python package"]),
        ("tool", "#!/usr/bin/python3\nimport torchair as t", ["the graph engine"]),
        ("a.py", "y = torch_npu.npu_teleport(torch_npu.npu_rms_norm(x))", ["npu_teleport"]),
        ("a.py", "import torch_npu as tn\ntn.npu_yolo_boxes_encode()", ["npu_yolo_boxes_encode"]),
        ("a.py", "from torch_npu import (\n npu_a as npu_c,\n npu_b)", ["npu_a", "npu_b"]),
        ("a.py", "torch.ops.npu.npu_a(); getattr(torch_npu, 'npu_b')", ["npu_a", "npu_b"]),
        ("a.c", "int x = a * ACL_A, y = b & ACL_B, z = f(c > ACL_C);", ["ACL_A", "ACL_B", "ACL_C"]),
        ("a.cpp", "auto dims = aclmdlIODims{};", ["aclmdlIODims"]),
        ("a.cpp", 'auto s = R"x(")" /*\n)x"; int y = aclmdlExecute(1);', ["aclmdlExecute"]),
        ("a.cppm", "using namespace ge;", ["the graph engine"]),
        ("a.c", "#define H <acl/a.h>\n#include_next <acl/b.h>", ["acl/a.h", "acl/b.h"]),
        ("a.c", '#include "/opt/include/acl/a.h"\n#include "../inc/acl/acl.h"', ["acl/a.h"]),
        ("a.c", "int x = dcmi_init(), y = rtFree(0);", ["rtFree", "the driver's own API"]),
        ("a.py", 'print(f"npu_a {torch_npu.npu_b(x)}")', ["npu_b"]),
        ("a.py", "from torch_npu import *\nnpu_mla_prolog_v3()", ["npu_mla_prolog_v3"]),
        ("a.py", "ops = torch.ops.npu\nops.npu_mla_prolog_v3()", ["npu_mla_prolog_v3"]),
        ("a.py", "torch_npu.npu_slice(x.npu_transpose(order))", []),
        ("a.py", "torch.ops.atb.fused(x)", ["ATB"]),
        ("a.py", "from torch_npu.dynamo import torchair", ["the graph engine"]),
        ("a.py", 's = """\\""" """\nimport_module("acl.rt")', ["the acl Python package"]),
        ("a.py", "f = lib.aclmdlA; getattr(lib, 'aclmdlB'); self.aclId", ["aclmdlA", "aclmdlB"]),
        ("a.cpp", "struct aclOwn : B {}; char *ACL_NAMES[2]; T *ACL_ONE = 0; aclOwn aclX{};", []),
        ("a.py", '"""import acl"""\n# import acl\nfrom . import x\nself.npu_id = acl = 1', []),
        ("a.c", "enum { ACL_OWN = 1, ACL_MINE }; int aclId = ACL_OWN + ACL_MINE + s.aclX;", []),
        ("a.c", "#ifdef ACL_DEBUG_OWN\ntypedef struct {} aclOwn; aclOwn *p;\n#endif", []),
    ],
)
def test_compat_finds_each_kind_of_need(command, tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert missing(command, tmp_path, status=int(bool(expected)))[0] == expected


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("lib.a", "!<arch>\naclmdlExecute"),
        ("main.rs", "aclrtFoo()"),
        ("run.ipynb", '"import acl"'),
        ("src.tar.gz", "?"),
    ],
)
def test_compat_counts_nothing_skipped_as_clean(command, tmp_path, name, contents):
    assert "there is no ELF file" in command("compat", tmp_path, status=2)
    (tmp_path / "main.c").write_text("int main() { return aclInit(0); }")
    (tmp_path / name).write_text(contents)
    assert f"cannot read {tmp_path / name}" in command("compat", tmp_path, status=2)


@pytest.mark.parametrize(("soc", "chip"), [("", "910B3"), ("Ascend310P3", "310P3")])
def test_npu_smi_gives_build_scripts_the_chip(toolkit, soc, chip):
    variables = {**os.environ, "FOOTHILL_SOC": soc, "FOOTHILL_DEVICE_COUNT": "2"}
    table = subprocess.check_output([toolkit / "bin/npu-smi", "info"], env=variables, text=True)
    assert table.splitlines()[6].split()[2] == chip  # as ggml reads it
    assert "Foothill" in table and table.count(chip) == 2
    assert subprocess.run([toolkit / "bin/npu-smi", "set"], capture_output=True).returncode == 2
