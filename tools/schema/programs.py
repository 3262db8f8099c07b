"""A map program (src/prim/map.h): building one, and writing it as C."""

import struct
from dataclasses import dataclass, field, replace
from functools import cached_property

from .functions import Functions
from .text import block, listed, source_file

MAX_OPERANDS = 32
_SOURCES = ("load", "ramp", "argument", "constant")
_LONGEST_LOOP = 48
_PACKINGS = {"FLOAT": "<f", "DOUBLE": "<d"}


@dataclass(frozen=True)
class Port:
    """Where an operand or an argument comes from. The term None is each element's position."""

    term: int | None
    part: int
    dtype: str
    is_uniform: bool = False  # expected to have one value for all the elements

    def __str__(self) -> str:
        term = "FH_MAP_POSITION" if self.term is None else self.term
        return f"{{{term}, {self.part}, ACL_{self.dtype}}}"


@dataclass(frozen=True)
class Instruction:
    op: str
    dtype: str
    values: tuple[int, ...] = ()
    port: Port | None = None
    bits: int = 0


def constant(number: float, dtype: str) -> Instruction:
    if dtype in _PACKINGS:
        bits = int.from_bytes(struct.pack(_PACKINGS[dtype], number), "little")
    elif number != int(number):
        raise ValueError(f"{number} is not a value of type {dtype}")
    else:
        bits = int(number) % 2 ** (64 if dtype == "INT64" else 32)
    return Instruction("constant", dtype, bits=bits)


@dataclass(frozen=True)
class Program:
    code: tuple[Instruction, ...]
    results: tuple[tuple[Port, int], ...]
    fusion: str

    def ports(self, *ops: str) -> list[Port]:
        found = {i.port: None for i in self.code if i.port and i.op in ops}
        return sorted(found, key=lambda port: (port.term is None, port.term or 0, port.part))

    @cached_property
    def inputs(self) -> list[Port]:
        return self.ports("load") + self.ports("ramp", "random")

    @cached_property
    def has_loop(self) -> bool:
        """Whether its functions are worth compiling into one loop: on real, 32-bit values."""
        functions = [step for step in self.code if step.op not in _SOURCES]
        return (
            2 <= len(functions) <= _LONGEST_LOOP
            and {step.dtype for step in self.code} <= {"FLOAT", "INT32"}
            and not {step.op for step in functions} & {"cast", "random"}
            and not any(port.part for port in self.inputs)
            and not any(self.code[value].op in _SOURCES for _, value in self.results)
        )

    def number_of(self, instruction: Instruction) -> int:
        """Of its operand or its argument."""
        ports = self.ports("argument") if instruction.op == "argument" else self.inputs
        return ports.index(instruction.port) if instruction.port else 0

    def places(self) -> list[int]:
        """A source keeps its place; others take one whose value has been read for the last time."""
        last_use = {value: at for at, step in enumerate(self.code) for value in step.values}
        last_use |= {value: len(self.code) for _, value in self.results}
        places, free, count = list[int](), list[int](), 0
        for at, step in enumerate(self.code):
            reuses = free and step.op not in _SOURCES
            places.append(free.pop() if reuses else count)
            count += not reuses
            dead = {v for v in step.values if last_use[v] == at and self.code[v].op not in _SOURCES}
            free += sorted(places[value] for value in dead)
        return places

    def nanoseconds(self, step: Instruction, functions: Functions) -> float:
        if step.op in _SOURCES or step.op in ("cast", "random"):
            return {"random": 1.0, "cast": 0.05, "ramp": 0.1}.get(step.op, 0)
        return functions[step.op, self.code[step.values[-1]].dtype].nanoseconds


@dataclass
class Builder:
    """Gives equal instructions one value."""

    numbers: dict[Instruction, int] = field(default_factory=dict)

    def add(self, instruction: Instruction) -> int:
        return self.numbers.setdefault(instruction, len(self.numbers))

    def finish(self, results: list[tuple[Port, int]], fusion: str) -> Program:
        """Drops what no result needs, and moves each source to just before its first use."""
        code, live = list(self.numbers), {value for _, value in results}
        for value in reversed(range(len(code))):
            live |= set(code[value].values) if value in live else set()
        order: dict[int, int] = {}
        for value in sorted(live):
            if code[value].op not in _SOURCES:
                for needed in (*code[value].values, value):
                    order.setdefault(needed, len(order))
        for _, value in results:
            order.setdefault(value, len(order))
        kept = (replace(code[v], values=tuple(order[a] for a in code[v].values)) for v in order)
        program = Program(tuple(kept), tuple((port, order[v]) for port, v in results), "")
        if len(program.inputs) + len(results) > MAX_OPERANDS:
            raise ValueError(f"it has more than {MAX_OPERANDS} tensors")
        return replace(program, fusion=fusion) if _can_fuse(program) else program


def _can_fuse(program: Program) -> bool:
    """Fused kernels work on 32-bit lanes, and load and store floats."""
    stored = [program.code[value].dtype for _, value in program.results]
    return (
        {port.dtype for port in program.inputs} | set(stored) == {"FLOAT"}
        and {step.dtype for step in program.code} <= {"FLOAT", "INT32"}
        and "cast" not in {step.op for step in program.code}
    )


@dataclass
class Programs:
    """Every distinct program, under the name of the first formula that needed it."""

    names: dict[Program, str] = field(default_factory=dict)
    _taken: set[str] = field(default_factory=set)

    def name(self, program: Program, hint: str) -> str:
        if program not in self.names:
            candidates = (f"{hint}_{n}" if n > 1 else hint for n in range(1, len(self.names) + 2))
            self.names[program] = next(name for name in candidates if name not in self._taken)
            self._taken.add(self.names[program])
        return f"fh_program_{self.names[program]}"

    @property
    def fused(self) -> dict[Program, str]:
        return {program: name for program, name in self.names.items() if program.fusion}

    @property
    def looped(self) -> dict[Program, str]:
        return {program: name for program, name in self.names.items() if program.has_loop}

    def limits(self) -> str:
        arguments = max(len(program.ports("argument")) for program in self.names)
        most = max(max(program.places()) + 1 for program in self.names)
        lines = [f"FH_MAP_MOST_PLACES = {most},", f"FH_MAP_MOST_ARGUMENTS = {arguments},"]
        return source_file([], [block("enum", lines, ";")], header=True)

    def definitions(self, functions: Functions) -> str:
        kinds = {"fused": self.fused.values(), "looped": self.looped.values()}
        numbers = dict.fromkeys(self.names.values(), "")
        tables = []
        for kind, names in kinds.items():
            for number, name in enumerate(names, 1):
                numbers[name] += f".{kind} = {number}, "
            entries = [*(f"&fh_program_{name}," for name in names), "NULL,"]
            tables.append(
                block(f"const fh_map_program *const fh_{kind}_programs[] =", entries, ";")
            )
        parts = (_definition(p, name, numbers[name], functions) for p, name in self.names.items())
        return source_file(["prim/map.h"], [*parts, *tables])


def _definition(program: Program, name: str, numbers: str, functions: Functions) -> str:
    places, code = program.places(), []
    for step, place in zip(program.code, places, strict=True):
        values = (*step.values, *step.values[-1:] * 2)[:3]
        taken = ", ".join(str(places[value]) for value in values) or "0"
        given = program.code[values[-1]].dtype if values else step.dtype
        fields = f"ACL_{step.dtype}, ACL_{given}, {place}, {{{taken}}}, {program.number_of(step)}"
        code.append(f"{{FH_MAP_{step.op.upper()}, {fields}, {step.bits:#x}}},")
    arguments = program.ports("argument")
    ports = [*program.inputs, *(port for port, _ in program.results), *arguments]
    cost = sum(program.nanoseconds(step, functions) for step in program.code)
    return block(
        f"const fh_map_program fh_program_{name} =",
        [
            block(".code = (const fh_map_instruction[])", code, ","),
            listed(
                ".results = (const uint16_t[]){", (str(places[v]) for _, v in program.results), "},"
            ),
            listed(".ports = (const fh_map_port[]){", map(str, ports), "},"),
            f".length = {len(code)}, .place_count = {max(places) + 1},",
            f".load_count = {len(program.ports('load'))}, .input_count = {len(program.inputs)},",
            f".operand_count = {len(ports) - len(arguments)}, .argument_count = {len(arguments)},",
            f"{numbers}.nanoseconds = {cost:.2f},",
        ],
        ";",
    )
