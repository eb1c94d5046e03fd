"""The cycle count: one warp runs once through the listing, top to bottom."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..ir import ControlCode, Instruction, Program
from ..ir.control import BARRIERS
from ..targets.target import Target
from .listing import FILES, Listing, Step, register_name


class Issue(NamedTuple):
    """When an instruction issued, after `stalled` cycles of stall count and then `blocked` on barriers."""

    instruction: Instruction
    cycle: int
    stalled: int
    blocked: int
    # What it was waiting for, and the index of the instruction that it was waiting on.
    reason: str
    cause: int | None


def count_cycles(program: Program, target: Target) -> int:
    """A yardstick for comparing the schedules of one program, and no prediction of its run time."""
    listing = Listing(program, target)
    return _run(listing, listing.required_codes())[-1]


def _run(listing: Listing, codes: Sequence[ControlCode]) -> list[int]:
    """The cycle in which each step issues, and last the one in which the last stall ends."""
    released = [0] * BARRIERS
    cycles, now = [], 0
    for step, code in zip(listing.steps, codes, strict=True):
        for barrier in code.wait:
            now = max(now, released[barrier])
        cycles.append(now)
        if code.read_barrier is not None:
            released[code.read_barrier] = max(released[code.read_barrier], now + step.timing.read_release)
        if code.write_barrier is not None:
            released[code.write_barrier] = max(released[code.write_barrier], now + step.timing.write_release)
        now += listing.counted_stall(code)
    return [*cycles, now]


def timeline(program: Program, target: Target) -> list[Issue]:
    """When each instruction issues in the cycle count, and why no sooner."""
    listing = Listing(program, target)
    steps, codes = listing.steps, listing.required_codes()
    cycles = _run(listing, codes)
    issues = []
    setters: dict[int, tuple[int, int, str]] = {}  # For each barrier: its release, by whom, and of what.
    writers: dict[int, int] = {}
    for index, (step, code) in enumerate(zip(steps, codes, strict=True)):
        stall = listing.counted_stall(codes[index - 1]) if index else 0
        blocked = cycles[index] - stall - (cycles[index - 1] if index else 0)
        cause: int | None
        if blocked:
            last = max(code.wait & setters.keys(), key=setters.__getitem__)
            _, cause, what = setters[last]
            reason = f"barrier {last}, {what}"
        else:
            reason, cause = _why_stalled(steps, cycles, index, writers) if stall > 1 else ("", None)
        issues.append(Issue(step.insn, cycles[index], max(stall - 1, 0), blocked, reason, cause))
        for barrier, time, what in (
            (code.read_barrier, step.timing.read_release, "the sources"),
            (code.write_barrier, step.timing.write_release, "the result"),
        ):
            if barrier is not None:
                setters[barrier] = max(setters.get(barrier, (0, 0, "")), (cycles[index] + time, index, what))
        writers |= dict.fromkeys(step.writes, index)
    return issues


def _why_stalled(
    steps: list[Step], cycles: list[int], index: int, writers: dict[int, int]
) -> tuple[str, int]:
    step, previous = steps[index], steps[index - 1]
    reasons = [(cycles[index - 1] + previous.timing.least_stall, "the least stall", index - 1)]
    for register in {*step.reads, *step.writes} & writers.keys():
        writer, file = writers[register], FILES[register % len(FILES)]
        if not steps[writer].timing.variable:
            shift = step.timing.early_read[file] if register in step.reads else -step.timing.overlap[file]
            ready = cycles[writer] + steps[writer].timing.result_delay[file] + shift
            reasons.append((ready, register_name(register), writer))
    ready, reason, cause = max(reasons)
    return (reason, cause) if ready > cycles[index - 1] + 1 else ("the stall count", index - 1)
