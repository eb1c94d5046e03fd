"""The figures of the core. Times are multiples of an empty method call in the same run.

python benchmarks/run.py [SECTION...]
"""

import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import attrs
import workload
from by_hand import ByHand
from workload import CHIP, REAL, rows

import nvtarget
from nvtarget import (
    Instruction,
    Stage,
    TargetGM107,
    TargetNVC0,
    get_target,
    parse_program,
)


class Empty:
    def one(self, a):
        pass

    def two(self, a, b):
        pass

    def three(self, a, b, c):
        pass

    def four(self, a, b, c, d=None):
        pass


def loop(receiver, method, calls):
    """A plain `for` loop over the calls, with code of its own so that it is specialised for this method."""
    names = ", ".join("abcd"[: len(calls[0])])
    scope = {"receiver": receiver, "items": [call[0] for call in calls] if len(calls[0]) == 1 else calls}
    exec(f"def run(t=receiver):\n for {names} in items: t.{method}({names})", scope)
    return scope["run"]


def floor(calls):
    return loop(Empty(), ["one", "two", "three", "four"][len(calls[0]) - 1], calls)


def seconds(work, clock=process_time):
    start = clock()
    work()
    return clock() - start


def best(*works, rounds, clock=process_time):
    """The least time of each, taken in turns so that a busy moment hits them alike."""
    return [
        min(times)
        for times in zip(*[[seconds(work, clock) for work in works] for _ in range(rounds)], strict=True)
    ]


def in_calls(work, items, count):
    """Work on some items, warm and at first, in empty calls for each of the `count` units in them."""
    empty, works = floor([(object(),)] * 20_000), []
    for start in range(0, len(items), 20):
        works += [empty, lambda some=items[start : start + 20]: [work(item) for item in some]]
    first = list(map(seconds, works))
    passes = best(*works, rounds=4), first
    return [sum(times[1::2]) / count / (median(times[::2]) / 20_000) for times in passes]


def report(name, figure, limit=None, remark=""):
    verdict = "" if limit is None else f"at most {limit:<6}{'' if figure <= limit else 'MISSED'}"
    digits = 4 if figure < 1 and name.startswith("cycles") else 2 if figure < 20 else 0
    print(f"{name:46}{figure:9.{digits}f}   {verdict:21}{remark}".rstrip(), flush=True)


# The most that each may cost, warm.
LIMITS = {
    **dict.fromkeys(["isBarrierRequired", "getLatency", "getReadLatency", "getThroughput"], 2.2),
    **dict.fromkeys(["isReuseSupported", "isSatSupported", "mayPredicate", "least_stall"], 2.2),
    **dict.fromkeys(["isOpSupported", "getOpClass", "isAccessSupported"], 2.5),
    **dict.fromkeys(["insnCanLoad", "isModSupported"], 4),
    **dict.fromkeys(["result_delay", "canDualIssue"], 15),
}


def queries():
    warming, measured = workload.query_arguments(workload.renumbered), workload.query_arguments()
    for name, calls in measured.items():
        # Only Kepler has rules for pairs.
        target, baseline = TargetNVC0("gk110") if name == "canDualIssue" else TargetGM107(CHIP), ByHand()
        cold = seconds(loop(target, name, warming[name]))
        works = [floor(calls), loop(target, name, calls)]
        if hasattr(baseline, name):
            assert all(getattr(baseline, name)(*c) == getattr(target, name)(*c) for c in warming[name])
            works.append(loop(baseline, name, calls))
        empty, warm, *by_hand = best(*works, rounds=15)
        remark = f"cold {cold / empty:.1f}" + "".join(f", if/elif {time / empty:.2f}" for time in by_hand)
        report(name, warm / empty, LIMITS.get(name), remark)

    target, instructions = TargetGM107(CHIP), [insn for (insn,) in measured["getLatency"]]
    cold = seconds(lambda: target.timings([insn for (insn,) in warming["getLatency"]])) / len(instructions)
    for some in (instructions[:1000], instructions):
        empty, warm = best(
            floor([(insn,) for insn in some]), lambda some=some: target.timings(some), rounds=60
        )
        remark = f"cold {cold * len(some) / empty:.1f}" if some is instructions else ""
        report(f"timings, each of {len(some):,}", warm / empty, 1.2, remark)
    for name in ("reads", "writes"):
        scope = {"items": instructions}
        exec(f"def run():\n for a in items: a.{name}", scope)
        empty, warm = best(floor(measured["getLatency"]), scope["run"], rounds=15)
        report(f"insn.{name}, the second time", warm / empty, 3)


def new_numbers():
    """Each round asks about numbers that the target has never seen."""
    for chip in ("gm204", "g80"):
        target = get_target(chip)
        for what, name, calls in workload.new_numbers():
            rounds = [best(floor(some), loop(target, name, some), rounds=1) for some in map(calls, range(9))]
            empty, new = map(min, zip(*rounds, strict=True))
            report(f"{name}, a new {what}, {chip}", new / empty, 25)


def building():
    fields = [field for field in attrs.fields(Instruction) if field.init]
    plain = attrs.make_class(
        "Plain", {f.name: attrs.field(default=None) for f in fields}, frozen=True, slots=True
    )
    parts = [
        (insn.op, insn.type, list(insn.results), list(insn.sources), insn.source_type)
        for program in workload.finished_programs()[:200]
        for insn in program.instructions
    ]

    def build(kind):
        for op, type, results, sources, source_type in parts:
            kind(op, type, results, sources, source_type=source_type)

    reference, ours = best(lambda: build(plain), lambda: build(Instruction), rounds=15)
    report("building an instruction, over plain attrs", ours / reference, 2)


def start():
    def command(*words):
        return lambda: subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)

    empty, query = best(
        command("-c", "pass"),
        command("-m", "nvtarget", "query", "--chip", "0xa3", "OP_TXG"),
        rounds=20,
        clock=perf_counter,
    )
    report("nvtarget query, over python -c pass", query / empty, 10)


def _peak_megabytes(code):
    """Linux's high-water mark for a new process that runs some code."""
    ending = "\nprint([line for line in open('/proc/self/status') if 'VmHWM' in line][0].split()[1])"
    done = subprocess.run([sys.executable, "-c", code + ending], check=True, capture_output=True, text=True)
    return int(done.stdout.split()[-1]) / 1024


def memory():
    code = (
        "import nvtarget as n\n"
        "target, mad = n.get_target('gm204'), n.parse_instruction('mad f32 %r0 %r1 %r2 %r3')\n"
        "for bits in range(10_000_000): target.insnCanLoad(mad, 1, n.Immediate.from_bits(bits))"
    )
    report("10 million different immediates, MB", _peak_megabytes(code), 100)
    text = "".join(f"shader: MESA_SHADER_FRAGMENT\n{text}\n" for text in workload.finished_texts())
    times = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "long.log"
        for size in (20e6, 200e6):
            log.write_text(text * round(size / len(text)))
            command = ["check", "--chip=gm204", str(log)]
            began = perf_counter()
            peak = _peak_megabytes(f"from nvtarget.cli import main\nassert not main({command})")
            times.append((perf_counter() - began) / log.stat().st_size)
    report("checking a 200 MB log, MB", peak, 150)
    report("  its time a byte, over that of 20 MB", times[1] / times[0])


def _report_speed(name, work, items, count, limit):
    warm, cold = in_calls(work, items, count)
    report(name, warm, limit, f"cold {cold:.0f}")


def _report_growth(name, work, make):
    small, large = make(2_000), make(20_000)
    # Ten small runs, so that both timings are as long and as exposed to a busy machine.
    times = best(lambda: [work(small) for _ in range(10)], lambda: work(large), rounds=4)
    report(f"{name}, 20,000 over 2,000", 10 * times[1] / times[0], 15)


def _count(programs):
    return sum(len(program.instructions) for program in programs)


def checking():
    ssa = (
        [row["ssa"] for row in rows("programs-maxwell") if row.get("ssa")]
        if REAL
        else [workload.naive_ssa(9999)]
    )
    for kind, texts in (("finished", workload.finished_texts()), ("SSA", ssa)):
        lines = sum(text.count("\n") for text in texts)
        _report_speed(f"reading {kind} code, a line", parse_program, texts, lines, 250)
    programs, target = workload.finished_programs(), TargetGM107(CHIP)
    _report_speed(
        "check, an instruction", lambda p: nvtarget.check(p, target), programs, _count(programs), 250
    )


def folding():
    if REAL:
        cases = [(r["unfolded"], r["stage"], r["chip"]) for r in rows("folding")]
    else:
        cases = [(workload.naive_ssa(120, seed), "vertex", CHIP) for seed in range(300)]
    jobs = [(parse_program(text, Stage(stage)), get_target(chip, ["strict"])) for text, stage, chip in cases]
    count, target = _count(program for program, _ in jobs), get_target(CHIP, ["strict"])
    for run in (nvtarget.fold, nvtarget.legalize):
        _report_speed(f"{run.__name__}, an instruction", lambda job, run=run: run(*job), jobs, count, 1200)
        _report_growth(
            run.__name__, lambda p, run=run: run(p, target), lambda n: parse_program(workload.naive_ssa(n))
        )
    for chip in sorted({case[2] for case in cases}) if REAL else []:
        own = [(job, row) for job, row in zip(jobs, rows("folding"), strict=True) if row["chip"] == chip]
        ours, mesa = (
            _count(nvtarget.fold(*job) for job, _ in own),
            _count(parse_program(r["folded"]) for _, r in own),
        )
        report(f"instructions after fold, {chip}", ours, mesa, f"from {_count(job[0] for job, _ in own)}")


SECTIONS = {
    section.__name__: section
    for section in (queries, new_numbers, building, start, checking, folding, memory)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"unknown section {unknown.pop()}: the sections are {', '.join(SECTIONS)}")
    shaders = "real" if REAL else "generated"
    print(f"Python {platform.python_version()} on {platform.machine()}, {shaders} shaders")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
