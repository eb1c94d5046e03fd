"""The hazards of variable instructions: following every path with what no wait has covered yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..ir.control import BARRIERS
from ..targets.distances import Timing
from .hazard_report import Clash, HazardReport
from .steps import Leaving, Listing, Step

# Past this many ways of being in flight at the start of a block, counts of holders and guards are given up.
_MOST_KINDS = 256
_HANDING_OVER = (Leaving.GRAPHICS_EXIT, Leaving.CALL_OUT, Leaving.WAITING_CALL)


class _Flight(NamedTuple):
    """What some registers that are in flight have in common."""

    are_results: bool
    queue: str
    unit: str
    outlives_exit: bool
    # The guard of the instruction, until its predicate is written.
    guard: int
    # For each barrier, how many instructions have set it that cannot finish before this one.
    holders: tuple[int, ...]


class _Registers:
    """A set of registers, as bits, which remembers where they came from: one step, or some smaller sets.

    Paths merge sets far more often than a hazard asks who is behind a register, so only merging is quick.
    """

    __slots__ = ("bits", "parts", "position")

    def __init__(self, bits: int, position: int = 0, parts: tuple[_Registers, ...] = ()) -> None:
        self.bits, self.position, self.parts = bits, position, parts

    def union(self, other: _Registers | None) -> _Registers:
        """`other` itself, if it has all of these."""
        if other is None:
            return self
        bits = self.bits | other.bits
        if bits == other.bits:
            return other
        return self if bits == self.bits else _Registers(bits, parts=(self, other))

    def producer(self, register: int) -> int:
        while self.parts:
            self = next(part for part in self.parts if part.bits >> register & 1)
        return self.position


_State = dict[_Flight, _Registers]


def _bits(registers: Iterable[int]) -> int:
    bits = 0
    for register in registers:
        bits |= 1 << register
    return bits


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def check_waits(listing: Listing, report: HazardReport) -> None:
    walker, flow = _Walker(listing, report), listing.flow
    entries: list[_State] = [{} for _ in flow.spans]

    def visit(block: int) -> Iterator[int]:
        state = walker.walk(flow.spans[block], dict(entries[block]))
        for successor in flow.successors[block]:
            entry, failed, grew = entries[successor], listing.failed_guard(block, successor), False
            for flight, registers in state.items():
                if failed and flight.guard == failed:
                    continue
                if len(entry) >= _MOST_KINDS and flight not in entry:
                    flight = flight._replace(guard=0, holders=tuple(min(n, 1) for n in flight.holders))
                known = entry.get(flight)
                if (merged := registers.union(known)) is not known:
                    entry[flight], grew = merged, True
            if grew:
                yield successor

    listing.follow_paths(visit)


@lru_cache(1 << 14)
def _held_by(
    flight: _Flight, unit: str, write: int | None, read: int | None, limits: tuple[int, ...]
) -> _Flight:
    """Count among the holders the producer, or a later member of its queue, which sets these barriers."""
    barriers = {write} if flight.are_results or unit != flight.unit else {write, read}
    counts = [count + (barrier in barriers) for barrier, count in enumerate(flight.holders)]
    return flight._replace(holders=tuple(map(min, counts, limits)))


@lru_cache(1 << 12)
def _unheld(are_results: bool, timing: Timing, guard: int) -> _Flight:
    outlives_exit = are_results or timing.outlives_exit
    return _Flight(are_results, timing.queue, timing.unit, outlives_exit, guard, (0,) * BARRIERS)


class _Walker:
    def __init__(self, listing: Listing, report: HazardReport) -> None:
        self._steps, self._codes, self._report = listing.steps, listing.codes, report
        self._guards = {abs(step.guard) for step in self._steps if step.guard and step.timing.variable}
        # More holders than any wait leaves are all alike.
        waited = frozenset[int]().union(*{code.wait for code in self._codes})
        limits = [int(barrier in waited) for barrier in range(BARRIERS)]
        for step in self._steps:
            for barrier, left in step.counted_waits:
                limits[barrier] = max(limits[barrier], left + 1)
        self._limits = tuple(limits)

    def walk(self, positions: range, state: _State) -> _State:
        for position in positions:
            step = self._steps[position]
            if state:
                for barrier in self._codes[position].wait:
                    state = {flight: own for flight, own in state.items() if not flight.holders[barrier]}
                for barrier, left in step.counted_waits:
                    state = {flight: own for flight, own in state.items() if flight.holders[barrier] <= left}
                if queue := step.timing.drains_queue:
                    state = {f: own for f, own in state.items() if f.are_results or f.queue != queue}
                state = self._check_registers(position, step, state)
                if step.leaving and step.leaving in _HANDING_OVER:
                    state = self._check_leaving(position, step.leaving, state)
            if step.timing.variable:
                state = self._issue(position, step, state)
            if not self._guards.isdisjoint(step.writes):
                old, state = state, {}
                for flight, registers in old.items():
                    flight = flight._replace(guard=0) if abs(flight.guard) in step.writes else flight
                    state[flight] = registers.union(state.get(flight))
        return state

    def _check_registers(self, position: int, step: Step, state: _State) -> _State:
        reads, writes, timing = _bits(step.reads), _bits(step.writes), step.timing
        touches = reads | writes
        # The wait that mends a hazard would cover the producer's other registers, and later uses too.
        mended_results = mended_sources = 0
        for flight, registers in state.items():
            if not registers.bits & touches:
                continue
            if flight.guard and flight.guard == -step.guard and not timing.reads_other_lanes:
                continue
            clashes = reads if flight.are_results else 0
            if not flight.queue or flight.queue != timing.queue:
                clashes |= writes
            for register in _members(registers.bits & clashes):
                producer = registers.producer(register)
                self._report.unwaited(Clash(producer, position, register), flight.are_results)
                mended_sources |= _bits(self._steps[producer].sources)
                mended_results |= _bits(self._steps[producer].writes if flight.are_results else ())
        if not (mended_results or mended_sources):
            return state
        left = {}
        for flight, registers in state.items():
            if bits := registers.bits & ~(mended_results if flight.are_results else mended_sources):
                left[flight] = registers if bits == registers.bits else _Registers(bits, parts=(registers,))
        return left

    def _check_leaving(self, position: int, leaving: Leaving, state: _State) -> _State:
        left = {}
        for flight, registers in state.items():
            if leaving is Leaving.GRAPHICS_EXIT and not flight.outlives_exit:
                left[flight] = registers
            elif leaving is not Leaving.WAITING_CALL:
                for register in _members(registers.bits):
                    clash = Clash(registers.producer(register), position, register)
                    self._report.unwaited(clash, flight.are_results, leaves=True)
        return left

    def _issue(self, position: int, step: Step, state: _State) -> _State:
        timing, code, limits = step.timing, self._codes[position], self._limits
        write = code.write_barrier if step.writes or timing.write_barrier_holds else None
        read = code.read_barrier
        if timing.queue and (write is not None or read is not None):
            old, state = state, {}
            for flight, registers in old.items():
                if flight.queue == timing.queue:
                    flight = _held_by(flight, timing.unit, write, read, limits)
                state[flight] = registers.union(state.get(flight))
        for are_results, own in ((True, step.writes), (False, step.sources)):
            if own:
                flight = _held_by(_unheld(are_results, timing, step.guard), timing.unit, write, read, limits)
                state[flight] = _Registers(_bits(own), position).union(state.get(flight))
        return state
