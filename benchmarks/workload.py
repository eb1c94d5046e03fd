"""What the benchmark works on: real shaders where the reference data is present, else made-up ones."""

import json
import lzma
import random
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from nvtarget import (
    DataFile,
    DataType,
    Immediate,
    Memory,
    Modifier,
    Op,
    Register,
    Stage,
    SystemValue,
    parse_instruction,
    parse_program,
)

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
REAL = REFERENCE.is_dir()
CHIP = 0x124
SIZES = 2_000, 20_000  # The instructions at which growth is measured.


@cache
def rows(name):
    with lzma.open(REFERENCE / f"{name}.jsonl.xz", "rt") as file:
        return [json.loads(line) for line in file]


def games(name):
    """The rows that are shaders of games."""
    return [row for row in rows(name) if row["name"].startswith("shader-db/")]


def program_of(row, column):
    return parse_program(row[column], Stage(row["stage"]))


def code_of(row):
    return b"".join(int(word, 16).to_bytes(8, "little") for word in row["words"])


def instruction_count(programs):
    return sum(len(program.instructions) for program in programs)


def allocated_lines(count, seed=0):
    """Legal Maxwell code with about the mix of a game's shader."""
    rng = random.Random(seed)
    forms = [
        *["mul ftz f32 {} {} {}", "add ftz f32 {} {} neg {}", "mad ftz f32 {} {} {c} {}"] * 4,
        *["mul ftz f32 {} {} {c}", "mov u32 {} {i}", "max ftz f32 {} {} 0x3f800000", "add s32 {} {} {n}"],
        *["rcp f32 {} {}", "pinterp mul u32 {} a[0x80] {}", "ld u32 {} {c}", "set u8 $p0 lt f32 {} {}"],
        *["$p0 mov u32 {} {}", "tex 2D $r0 $s0 rgba f32 $r{q}q $r{q}d", "st u32 # l[0x80] {}"],
    ]
    for _ in range(count):
        registers = [f"$r{rng.randrange(32)}" for _ in range(3)]
        constant, bits = f"c0[{4 * rng.randrange(64):#x}]", f"{rng.randrange(64) << 20:#010x}"
        yield rng.choice(forms).format(
            *registers, c=constant, i=bits, n=rng.randrange(64), q=4 * rng.randrange(8)
        )


def one_block(count, seed=0):
    return "\n".join([*allocated_lines(count, seed), "exit - #", ""])


def many_blocks(count):
    """Blocks of ten instructions, which skip ahead or loop back."""
    lines = []
    for n in range(count // 10):
        lines += [f"BB:{n}", *allocated_lines(9, n), f"$p0 bra BB:{n - 2 if n % 5 == 4 else n + 2}"]
    return "\n".join([*lines, "exit - #", ""])


def many_loops(count):
    """Every block can go back to the start, with another store in flight."""
    return "".join(f"BB:{n}\nst u32 # l[0x0] $r{n % 64}\n$p0 bra BB:0\n" for n in range(count // 2))


def naive_ssa(count, seed=0):
    rng = random.Random(seed)
    lines = ["vfetch u32 %r0 a[0x80]"]
    for n in range(1, count - 3, 4):
        load = rng.choice(
            [f"ld u32 %r{n} c0[{4 * rng.randrange(64):#x}]", f"mov f32 %r{n} {rng.randrange(9)}.0"]
        )
        lines += [load, f"neg f32 %r{n + 1} %r{n - 1}", f"mad f32 %r{n + 2} %r{n} %r{n + 1} %r0"]
        lines.append(f"sat f32 %r{n + 3} %r{n + 2}")
    return "\n".join([*lines, f"export u32 # o[0x80] %r{n + 3}", ""])


@cache
def finished_texts():
    """Each with the line that names its stage."""
    if REAL:
        return [
            f"shader: MESA_SHADER_{row['stage'].upper()}\n{row['final']}\n"
            for row in rows("programs-maxwell")
        ]
    return [f"shader: MESA_SHADER_FRAGMENT\n{one_block(100, n)}" for n in range(500)]


def finished_programs():
    return [parse_program(text) for text in finished_texts()]


def renumbered(text):
    """The same code on other registers."""
    return re.sub(r"(?<=[$%]r)\d+", lambda number: str(int(number[0]) + 4), text)


def query_arguments(rename=str):
    """For each query, new arguments for many calls."""
    instructions = [insn for text in finished_texts() for insn in parse_program(rename(text)).instructions]
    with_sources = [insn for insn in instructions if insn.sources]
    if REAL:
        asked = [
            r for r in rows("answers-real") if r["query"] == "insnCanLoad" and int(r["chip"], 16) == CHIP
        ]
        loads = [(r["insn"], r["s"], r["ld"], Stage(r["stage"])) for r in asked]
    else:
        rng = random.Random(0)
        offered = [f"ld u32 %r9 c0[{4 * n:#x}]" for n in range(64)] + [
            f"mov f32 %r9 {n}.5" for n in range(16)
        ]
        loads = [
            (str(i), len(i.sources) - 1, rng.choice(offered), Stage.FRAGMENT) for i in with_sources[:10_000]
        ]
    operands = [(insn, s, source) for insn in instructions for s, source in enumerate(insn.sources)]
    places = [(insn, s, source) for insn, s, source in operands if isinstance(source, Memory)]
    files = tuple((source.file,) for _, _, source in operands)
    of_one = ["isBarrierRequired", "getLatency", "getReadLatency", "getThroughput", "isReuseSupported"]
    return {
        **dict.fromkeys([*of_one, "isSatSupported", "mayPredicate", "least_stall"], tuple(zip(instructions))),
        "isOpSupported": [(insn.op, insn.type) for insn in instructions] + [(Op.SQRT, DataType.F64)],
        **dict.fromkeys(["getOpClass", "getOpInfo"], tuple((insn.op,) for insn in instructions)),
        "isAccessSupported": [(source.file, insn.type) for insn, _, source in places],
        "insnCanLoad": [
            (parse_instruction(rename(insn)), s, parse_instruction(rename(ld)), stage)
            for insn, s, ld, stage in loads
        ],
        "isModSupported": [
            (insn, n % len(insn.sources), (Modifier.NEG, Modifier.ABS, Modifier.NOT)[n % 3])
            for n, insn in enumerate(with_sources)
        ],
        "insnCanLoadOffset": [(insn, s, 16) for insn, s, _ in places],
        **dict.fromkeys(["result_delay", "canDualIssue"], tuple(pairwise(instructions))),
        "isPostMultiplySupported": [(insn.op, 2.0 ** (n % 9 - 4)) for n, insn in enumerate(instructions)],
        **dict.fromkeys(["getFileUnit", "nativeFile"], files),
        "getFileSize": [(file, 256) for (file,) in files],
        "getSVAddress": [(DataFile.SHADER_INPUT, value, 0) for value in SystemValue] * 500,
        "is_constant": [(source,) for _, _, source in operands if isinstance(source, Register)],
    }


def new_numbers(count=3000):
    """What is new, the query, and a function from a round's number to its arguments."""
    mad, add = parse_instruction("mad f32 %r0 %r1 %r2 %r3"), parse_instruction("add s32 %r0 %r1 %r2")
    load, stage = parse_instruction("ld u32 %r0 c0[%r1+0x10]"), Stage.VERTEX

    def each(arguments):
        return lambda round: [arguments(n) for n in range(round * count + 1, (round + 1) * count)]

    return [
        ("float", "insnCanLoad", each(lambda n: (mad, 1, Immediate(n / 8), stage))),
        ("integer", "insnCanLoad", each(lambda n: (add, 1, Immediate(97 * n)))),
        (
            "mov",
            "insnCanLoad",
            each(lambda n: (mad, 1, parse_instruction(f"mov u32 %r2 {n << 9:#x}"), stage)),
        ),
        ("constant", "insnCanLoad", each(lambda n: (mad, 1, Memory(DataFile.MEMORY_CONST, 2 * n), stage))),
        ("offset", "insnCanLoadOffset", each(lambda n: (load, 0, 4 * n))),
    ]
