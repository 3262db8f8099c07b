"""Kernels that run a whole program in registers, for the formulas marked `fused`; and the
loops into which the functions of other short programs are compiled."""

from collections.abc import Callable

from .dtypes import SUFFIXES
from .functions import COSTLY, Functions
from .programs import Instruction, Program, Programs
from .text import block, listed, source_file

_STORED = {"FLOAT": "f32", "FLOAT16": "f16", "BF16": "bf16"}
_SHORTEST_STAGED = 3  # costly functions; fewer overlap well enough in one loop
_MOST_PREFETCHED = 2  # inputs of a stage; those after them are biases, which stay cached
_MOST_REPEATING = 4  # inputs; with more, testing each for a stride of 0 costs too much


def _call(
    step: Instruction, program: Program, functions: Functions, name: Callable[[int], str]
) -> str:
    function = functions[step.op, program.code[step.values[-1]].dtype]
    return f"{function.c_name}({', '.join(map(name, step.values))})"


def _is_hoisted(step: Instruction) -> bool:
    return step.op in ("argument", "constant") or bool(step.port and step.port.is_uniform)


def _stages(program: Program, functions: Functions) -> list[list[int]]:
    """Cuts the code after each costly function, once its result is left alone."""
    costly = [program.nanoseconds(step, functions) >= COSTLY for step in program.code]
    stages: list[list[int]] = [[]]
    may_cut = sum(costly) >= _SHORTEST_STAGED and program.fusion == "rows"
    for value, step in enumerate(program.code):
        if _is_hoisted(step):
            continue
        if may_cut and any(costly[v] for v in stages[-1]) and not {*step.values} & {*stages[-1]}:
            stages.append([])
        stages[-1].append(value)
    return stages


class _CpuKernel:
    def __init__(self, program: Program, name: str, functions: Functions) -> None:
        self._program, self._name, self._functions = program, name, functions
        self._stages = _stages(program, functions)
        self._stage_of = {v: number for number, stage in enumerate(self._stages) for v in stage}
        self._kept = {
            value
            for user, stage in self._stage_of.items()
            for value in program.code[user].values
            if self._stage_of.get(value, stage) != stage
        }
        first = len(program.inputs)
        self._stores = {first + n: value for n, (_, value) in enumerate(program.results)}

    def _value(self, value: int) -> str:
        return f"v{value}[v]" if value in self._kept else f"v{value}"

    def _loop(self, number: int, stage: list[int]) -> str:
        program, body, rows = self._program, list[str](), []
        pairs = program.fusion == "pairs"
        for value in stage:
            step = program.code[value]
            if step.op == "load":
                operand = program.number_of(step)
                rows.append(operand - operand % 2 if pairs else operand)
                get = "get_member" if pairs else "get"
                is_late = len(self._stages) > 1 and len(rows) > _MOST_PREFETCHED
                place = "without_prefetch(p)" if is_late else "p"
                computed = f"{get}({place}, row{rows[-1]}, {operand}, v)"
            else:
                computed = _call(step, program, self._functions, self._value)
            declared = "" if value in self._kept else f"const v{SUFFIXES[step.dtype]} "
            body.append(f"{declared}{self._value(value)} = {computed};")
        for operand, value in self._stores.items():
            if self._stage_of.get(value, 0) != number or (pairs and operand % 2):
                continue
            values = [value, self._stores[operand + 1]] if pairs else [value]
            listed = ", ".join(map(self._value, values))
            body.append(f"{'put_pairs' if pairs else 'put'}(p, row{operand}, v, {listed});")
            rows.append(operand)
        pointers = [f"char *const row{row} = p.rows[{row}];" for row in sorted(set(rows))]
        return "\n".join([*pointers, block("for (size_t v = 0; v < vectors; v++)", body)])

    def definitions(self) -> list[str]:
        program, name, lines = self._program, self._name, []
        for value, step in enumerate(program.code):
            vector = f"v{SUFFIXES[step.dtype]}"
            if step.op in ("argument", "constant"):
                bits = f"p.arguments[{program.number_of(step)}]" if step.port else f"{step.bits:#x}"
                lines.append(f"const {vector} v{value} = ({vector})splat_bits({bits});")
            elif _is_hoisted(step):
                lines.append(f"const vf32 v{value} = get_uniform(p, {program.number_of(step)});")
            elif value in self._kept:
                lines.append(f"{vector} v{value}[BLOCK];")
        loops = [self._loop(number, stage) for number, stage in enumerate(self._stages)]
        lines += loops if len(loops) == 1 else [block("", [loop]).lstrip() for loop in loops]
        traits = [
            f".is_staged = {len(loops) > 1:d}",
            f".has_pairs = {program.fusion == 'pairs':d}",
            f".may_repeat = {self._may_repeat:d}",
        ]
        parts = [
            block(f"SIMD_INLINE void {name}(place p, size_t vectors)", lines),
            f"static const traits {name}_traits = {{{', '.join(traits)}}};",
            block(
                f"static __attribute__((noinline)) void {name}_tail(const fh_fused_call *call)",
                [f"run_tail(call, {name}_traits, {name});"],
            ),
        ]
        for dtype, suffix in _STORED.items():
            run = f"run_rows(call, ACL_{dtype}, {name}_traits, {name}, {name}_tail);"
            parts.append(block(f"static void {name}_on_{suffix}(const fh_fused_call *call)", [run]))
        return parts

    @property
    def _may_repeat(self) -> bool:
        return self._program.fusion == "rows" and 1 < len(self._program.inputs) <= _MOST_REPEATING

    def entry(self) -> str:
        program = self._program
        loads = {
            program.number_of(s): self._stage_of[v]
            for v, s in enumerate(program.code)
            if s.op == "load" and not _is_hoisted(s)
        }
        late = [
            sum(
                1 << operand
                for operand, stage in loads.items()
                if stage > self._stage_of.get(value, 0)
            )
            for value in self._stores.values()
        ]
        kernels = ", ".join(f"{self._name}_on_{suffix}" for suffix in _STORED.values())
        fields = [f"{{{kernels}}},", f".may_repeat = {self._may_repeat:d},"]
        uniforms = sum(port.is_uniform << number for number, port in enumerate(program.inputs))
        fields.append(f".uniforms = {uniforms:#x},")
        fields.append(f".has_pairs = {program.fusion == 'pairs':d},")
        if any(late):
            fields.append(f".read_after = (const uint32_t[]){{{', '.join(map(hex, late))}}},")
        return block(f"const fh_fused_kernel FH_TARGETED(fh_fused_{self._name}) =", fields, ";")


def _cpu_loop(program: Program, name: str, functions: Functions) -> str:
    """For the interpreter, which gives it dense strips of 32-bit values."""
    before, body = list[str](), []
    for value, step in enumerate(program.code):
        vector, number = f"v{SUFFIXES[step.dtype]}", program.number_of(step)
        if step.op in ("argument", "constant"):
            bits = f"arguments[{number}]" if step.port else f"{step.bits:#x}"
            before.append(f"const {vector} v{value} = ({vector})splat_bits({bits});")
        elif step.op == "load":
            before.append(f"const strip_reader in{number} = reader_of(in[{number}]);")
            body.append(f"const {vector} v{value} = ({vector})read_strip(in{number}, at);")
        else:
            computed = _call(step, program, functions, "v{}".format)
            body.append(f"const {vector} v{value} = {computed};")
    for number, (_, value) in enumerate(program.results):
        before.append(f"char *const out{number} = out[{number}];")
        body.append(f"vf32_store(out{number} + at, (vf32)v{value});")
    declared = [
        "char *const *out",
        "size_t bytes",
        "const fh_strip *in",
        "const uint64_t *arguments",
    ]
    return block(
        listed(f"void FH_TARGETED(fh_loop_{name})(", declared, ")"),
        [
            "(void)in, (void)arguments;",
            *before,
            block("for (size_t at = 0; at < bytes; at += VECTOR_BYTES)", body),
        ],
    )


def cpu_kernels(programs: dict[Program, str], functions: Functions) -> str:
    """Each folder has a file of these, so that a new formula does not recompile all the others."""
    fused = [_CpuKernel(p, name, functions) for p, name in programs.items() if p.fusion]
    parts = [part for kernel in fused for part in (*kernel.definitions(), kernel.entry())]
    parts += [_cpu_loop(p, name, functions) for p, name in programs.items() if p.has_loop]
    includes = ["device/cpu/map/kernels/fused.h", "map/cpu_functions.h"] if parts else []
    return source_file(includes, parts)


def cpu_table(programs: Programs) -> str:
    parts = []
    for c_type, kind, names in (
        ("const fh_fused_kernel", "fused", programs.fused.values()),
        ("fh_map_loop", "loop", programs.looped.values()),
    ):
        symbols = [f"FH_TARGETED(fh_{kind}_{name})" for name in names]
        parts.append("\n".join(f"extern {c_type} {symbol};" for symbol in symbols))
        parts.append(block(f"static {c_type} *const {kind}[] =", (f"&{s}," for s in symbols), ";"))
    parts.append("const fh_fused_kernels FH_TARGETED(fh_map_fused) = {fused, loop};")
    return source_file(["device/cpu/isa.h", "device/cpu/map/kernels/map.h"], parts)
