"""Checking control codes: following every path with what is still in flight on it.

This shares no reasoning with the scheduler, so that it is a real check of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..findings import Hazard
from ..ir import Program
from ..targets.target import Target
from ..vocabulary import DataFile, Op
from .hazard_report import Clash, HazardReport
from .listing import FILES, Listing, Path, Step, settle

# What an instruction of variable latency holds until a barrier is waited for.
_RESULT, _SOURCE = "result", "source"

# For each register, what is in flight: {kind: (time, producer)}. A later time is always the more dangerous.
#   fixed:    the kind is the producer's guard; the time is when the result is ready
#   variable: the kind is (role, the barriers that release it, whether exit needs it); the time is the issue
Flight = dict[int, dict[Any, tuple[int, int]]]


def find_hazards(program: Program, target: Target) -> list[Hazard]:
    """Every way in which a program's control codes could give a wrong result, in the order of the listing."""
    listing = Listing(program, target)
    walker = _Walker(listing, HazardReport(listing, target))
    paths = listing.paths()
    entries: list[tuple[Flight, Flight]] = [({}, {}) for _ in paths]

    def visit(index: int) -> Iterator[int]:
        fixed, variable, now = walker.walk(paths[index], *entries[index])
        for successor in paths[index].successors:
            grew = _merge(entries[successor][0], fixed, now, walker.longest_early_read, keep_old=False)
            if _merge(entries[successor][1], variable, now, listing.barrier_delay, keep_old=True) or grew:
                yield successor

    settle(paths, visit)
    return walker.report.findings()


def _merge(entry: Flight, flight: Flight, now: int, horizon: int, *, keep_old: bool) -> bool:
    """Add what is in flight `now` to the entry of a path, whose time is 0. All before -horizon is alike."""
    grew = False
    for register, items in flight.items():
        for kind, (time, producer) in items.items():
            time = max(time - now, -horizon)
            known = entry.get(register, {}).get(kind)
            if (keep_old or time > -horizon) and (known is None or known[0] < time):
                entry.setdefault(register, {})[kind] = time, producer
                grew = True
    return grew


class _Walker:
    def __init__(self, listing: Listing, report: HazardReport) -> None:
        self._listing, self.report = listing, report
        self._codes = listing.required_codes()
        self.longest_early_read = max([max(s.timing.early_read.values()) for s in listing.steps], default=0)

    def walk(self, path: Path, fixed: Flight, variable: Flight) -> tuple[Flight, Flight, int]:
        fixed, variable = ({r: dict(items) for r, items in flight.items()} for flight in (fixed, variable))
        now = 0
        for index in range(path.start, path.stop):
            step, code = self._listing.steps[index], self._codes[index]
            if code.wait and variable:
                variable = self._after_wait(variable, code.wait, now)
            self._check_variable(index, step, variable, now)
            self._check_fixed(index, step, fixed, now)
            self._issue(index, step, fixed, variable, now)
            stall = self._listing.counted_stall(code)
            if stall < step.timing.least_stall > 1:
                self.report.short_stall(index)
            elif not stall:
                self.report.dual_issue(index)
            now += stall
        return fixed, variable, now

    def _after_wait(self, variable: Flight, wait: frozenset[int], now: int) -> Flight:
        latest = now - self._listing.barrier_delay
        return {
            register: left
            for register, items in variable.items()
            if (left := {k: v for k, v in items.items() if v[0] > latest or wait.isdisjoint(k[1])})
        }

    def _check_variable(self, index: int, step: Step, variable: Flight, now: int) -> None:
        op = step.insn.op
        if op is Op.CALL and self._listing.callee_waits(step.insn):
            variable.clear()
        for register in list(variable) if op in (Op.CALL, Op.EXIT) else step.reads + step.writes:
            if items := variable.get(register):
                for kind, (issued, producer) in list(items.items()):
                    role, _, outlives_exit = kind
                    if (
                        role is _RESULT
                        or op is Op.CALL
                        or register in step.writes
                        or (outlives_exit and op is Op.EXIT)
                    ):
                        self.report.unwaited(Clash(producer, index, register, now - issued), role is _RESULT)
                        del items[kind]  # The wait that mends this would cover later uses too.

    def _check_fixed(self, index: int, step: Step, fixed: Flight, now: int) -> None:
        timing = step.timing
        for registers, reading in ((step.reads, True), (step.writes, False)):
            for register in registers:
                if register not in fixed:
                    continue
                file = FILES[register % len(FILES)]
                shift = timing.early_read[file] if reading else -timing.overlap[file]
                for guard, (ready, producer) in fixed[register].items():
                    if now < ready + shift and not (
                        guard == -step.guard != 0 and not timing.reads_other_lanes
                    ):
                        delay = self._listing.steps[producer].timing.result_delay[file]
                        clash = Clash(producer, index, register, now - ready + delay)
                        self.report.too_soon(clash, delay + shift, reading)

    def _issue(self, index: int, step: Step, fixed: Flight, variable: Flight, now: int) -> None:
        timing, code = step.timing, self._codes[index]
        if timing.variable:
            written = (code.write_barrier,) if step.writes else ()
            for register in step.sources:
                kind = _SOURCE, (code.read_barrier, *written), timing.outlives_exit
                variable.setdefault(register, {})[kind] = now, index
            for register in step.writes:
                variable.setdefault(register, {})[_RESULT, written, True] = now, index
        else:
            for register in step.writes:
                ready = now + timing.result_delay[FILES[register % len(FILES)]]
                _keep_latest(fixed.setdefault(register, {}), step.guard, (ready, index))
        for register in step.writes:
            if FILES[register % len(FILES)] is DataFile.PREDICATE:
                self._forget_guard(register, fixed, now)

    def _forget_guard(self, predicate: int, fixed: Flight, now: int) -> None:
        """Once a predicate is written, it no longer says which threads ran what it guarded."""
        for register, items in list(fixed.items()):
            for guard in (1 + predicate, -1 - predicate):
                if guard in items:
                    _keep_latest(items, 0, items.pop(guard))
            if max(items.values())[0] + self.longest_early_read <= now:
                del fixed[register]


def _keep_latest(items: dict[Any, tuple[int, int]], kind: object, item: tuple[int, int]) -> None:
    items[kind] = max(item, items.get(kind, item))
