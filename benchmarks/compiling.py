"""What compile_program costs, and with the reference data what it makes of Mesa's `before_ra` programs.

python benchmarks/compiling.py [speed] [quality]
"""

import runpy
import sys
from collections import Counter
from pathlib import Path
from statistics import geometric_mean, mean

from run import in_calls, report
from workload import REAL, rows

from nvtarget import (
    NvtargetError,
    Stage,
    compile_program,
    count_cycles,
    disassemble,
    encode,
    find_hazards,
    get_target,
    parse_program,
)
from nvtarget.regalloc.code import register_count

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "compiler.py"))


def cost(name, pairs):
    hundreds = sum(len(program.instructions) for program, _ in pairs) / 100
    warm, _ = in_calls(lambda pair: compile_program(*pair), pairs, hundreds)
    report(f"compile 100 instructions, {name}", warm, 1_000_000)


def speed():
    for chip in ("gt215", "gf100", "gk110", "gm20b"):
        cost(f"example, {chip}", [(shader(), get_target(chip)) for shader in EXAMPLE["SHADERS"]])
    if REAL:
        games = [inputs(row) for row in rows("emit-programs") if is_game(row) and "texgrad" not in row["ir"]]
        cost("games, gm204", [pair for pair in games if 80 <= len(pair[0].instructions) <= 120])


def is_game(row):
    return row["name"].startswith("shader-db/")


def inputs(row):
    return parse_program(row["before_ra"], Stage(row["stage"])), get_target(row["chip"])


def warps(registers):
    """How many a multiprocessor holds: at most 64, from 65,536 registers that each takes in units of 256."""
    return min(64, 65536 // (256 * -(-max(registers, 1) // 8)))


def quality():
    outcomes, cycles, occupancy = Counter(), [], []
    for row in rows("emit-programs"):
        program, target = inputs(row)
        try:
            compiled = compile_program(program, target)
            kernel = encode(compiled, target)
        except NvtargetError as error:
            outcomes["refused: " + error.message.rpartition(". ")[2][:70]] += 1
            continue
        found = {f.rule if f.severity == "warning" else "HAZARD" for f in find_hazards(kernel, target)}
        outcomes[f"compiled, with {' and '.join(sorted(found)) or 'no finding'}"] += 1
        if is_game(row):
            mesa = disassemble(b"".join(int(word, 16).to_bytes(8, "little") for word in row["words"]), target)
            cycles.append(count_cycles(kernel, target) / count_cycles(mesa, target))
            occupancy.append(warps(register_count(compiled, target)) / warps(row["registers"]))
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    report("cycles of the game shaders, over Mesa's", geometric_mean(cycles), 0.62, f"{len(cycles)} shaders")
    report("their warps, over Mesa's", geometric_mean(occupancy), None, f"mean {mean(occupancy):.3f}")


if __name__ == "__main__":
    for section in sys.argv[1:] or ["speed", *(["quality"] if REAL else [])]:
        {"speed": speed, "quality": quality}[section]()
