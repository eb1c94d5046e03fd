"""The quality and the speed of schedules, and the speed of the hazard checker.

python benchmarks/scheduling.py [quality|speed|growth...]
"""

import random
import sys
from statistics import geometric_mean

import attrs
import workload
from run import best, in_calls, report
from workload import CHIP, REAL, rows

from nvtarget import count_cycles, find_hazards, get_target, parse_program, schedule
from nvtarget.sass.codec import assemble
from nvtarget.sass.instruction import MachineInstruction
from nvtarget.sass.kernel import Kernel, address_of, disassemble, position_at

TARGET = get_target(CHIP)


def ptxas_kernels(prefix=""):
    for row in rows("sass-kernels"):
        if row["name"].startswith(prefix):
            code = b"".join(int(word, 16).to_bytes(8, "little") for word in row["words"])
            tables = {int(n): tuple(map(position_at, to)) for n, to in dict(row.get("targets", ())).items()}
            yield row, attrs.evolve(disassemble(code, get_target(row["chip"])), jump_tables=tables)


def report_ratios(name, ratios, limit=None):
    report(
        name,
        geometric_mean(ratios),
        limit,
        f"best {min(ratios):.3f}, worst {max(ratios):.3f}, of {len(ratios)}",
    )


def quality():
    if not REAL:
        return
    games = [row for row in rows("programs-maxwell") if row["name"].startswith("shader-db/")]
    for name, reorder, limit in (("cycles", True, 0.82), ("cycles with --keep-order", False, None)):
        counts = [
            count_cycles(schedule(parse_program(row["final"]), TARGET, reorder), TARGET) for row in games
        ]
        ratios = [count / row["cycles"] for count, row in zip(counts, games, strict=True)]
        report_ratios(f"{name}, over Mesa's", ratios, limit)
    for remark, pinned, limits in (("", False, (0.92, 0.97)), (", codes only", True, (None, None))):
        results = []
        for row, kernel in ptxas_kernels("app/"):
            target = get_target(kernel.chip)
            results.append((row, schedule(attrs.evolve(kernel, pinned=pinned), target), target))
        for key, memory, limit in zip(("cycles", "cycles_200"), (32, 200), limits, strict=True):
            ratios = [count_cycles(kernel, target, memory) / row[key] for row, kernel, target in results]
            report_ratios(f"{key}{remark}, over ptxas's", ratios, limit)


def speed():
    programs = [
        (schedule(program, TARGET, reorder=False), TARGET) for program in workload.finished_programs()
    ]
    if REAL:
        kernels = [(kernel, get_target(kernel.chip)) for _, kernel in ptxas_kernels()]
    else:
        kernels = [(schedule(nested_syncs(200), TARGET), TARGET)] * 100
    for kind, jobs in (("IR", programs), ("machine code", kernels)):
        count = sum(len(code.instructions) for code, _ in jobs)
        for work, limit in ((find_hazards, 400), (schedule, 1500)):
            warm, cold = in_calls(lambda job, work=work: work(*job), jobs, count)
            report(f"{work.__name__} of {kind}, an instruction", warm, limit, f"cold {cold:.0f}")


def blocks_with_stores(count, jump):
    """Blocks of a store that stays in flight and a jump, which `jump` writes from the block's number."""
    lines = [f"BB:{n}\nst u32 # l[$r{n % 61}+0x0] $r{n % 199}\n{jump(n)}\n" for n in range(count // 2)]
    return parse_program("".join(lines))


def alternating_jumps(count):
    """One path, which goes from the first block to the last, the second, the last but one..."""
    last = count // 2 - 1
    return blocks_with_stores(count, lambda n: f"bra BB:{last - n + (2 * n > last)}")


def tangled_loops(count):
    rng = random.Random(0)
    return blocks_with_stores(count, lambda n: f"$p0 bra BB:{max(n + rng.randrange(-9, 4), 0)}")


def random_jumps(count):
    rng = random.Random(0)
    return blocks_with_stores(count, lambda _: f"$p0 bra BB:{rng.randrange(count // 2)}")


def kernel_of(lines):
    """A line that is one word in lower case is a label."""
    labels, texts = {}, []
    for line in lines:
        if line.islower():
            labels[line] = address_of(len(texts))
        else:
            texts.append(line)
    words = [assemble(text, address_of(n), labels)[0] for n, text in enumerate(texts)]
    return Kernel(
        "made", TARGET.chip, [MachineInstruction(word, None, address_of(n)) for n, word in enumerate(words)]
    )


def nested(count, push, pop):
    depth = count // 5
    opening = [line for n in range(depth) for line in (f"{push} l{n}", f"LDG R{n % 50}, [R60]", f"@P0 {pop}")]
    closing = [line for n in reversed(range(depth)) for line in (pop, f"l{n}", f"FADD R61, R61, R{n % 50}")]
    return kernel_of([*opening, *closing, "EXIT"])


def nested_syncs(count):
    return nested(count, "SSY", "SYNC")


def nested_breaks(count):
    return nested(count, "PBK", "BRK")


def nested_calls(count):
    """Each function calls the next twice, so that the stacks double at each level."""
    depth = count // 5
    bodies = [
        (f"f{n}", f"LDG R{n % 50}, [R60]", *[f"CAL f{n + 1}"] * 2, f"MOV R61, R{n % 50}", "RET")
        for n in range(depth)
    ]
    return kernel_of(["CAL f0", "EXIT", *[line for body in bodies for line in body], f"f{depth}", "RET"])


def one_long_function(count):
    """Half of the code calls the other half."""
    body = [f"FADD R{n % 50}, R60, R61" for n in range(count // 2)]
    return kernel_of([*["STG [R60], R61", "CAL f"] * (count // 4), "EXIT", "f", *body, "RET"])


def growth():
    texts = (workload.one_block, workload.many_blocks, workload.many_loops)
    makers = {make.__name__: lambda count, make=make: parse_program(make(count)) for make in texts}
    others = [alternating_jumps, tangled_loops, random_jumps]
    others += [nested_syncs, nested_breaks, nested_calls, one_long_function]
    for name, make in (makers | {make.__name__: make for make in others}).items():
        small, large = (schedule(make(count), TARGET) for count in (2_000, 20_000))
        for work in (schedule, find_hazards):
            # Ten small runs, so that both timings are as long and as exposed to a busy machine.
            times = best(
                lambda work=work, code=small: [work(code, TARGET) for _ in range(10)],
                lambda work=work, code=large: work(code, TARGET),
                rounds=2,
            )
            report(f"{work.__name__}, {name.replace('_', ' ')}, 10 times", 10 * times[1] / times[0], 15)


SECTIONS = {section.__name__: section for section in (quality, speed, growth)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
