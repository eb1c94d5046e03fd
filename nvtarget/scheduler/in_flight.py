"""The hazards of variable instructions: following every path with what no wait has covered yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..analysis.cfg import fixpoint
from ..ir import ControlCode
from ..ir.control import BARRIERS
from ..targets.distances import Timing
from .hazard_report import Clash, HazardReport
from .steps import Leaving, Listing, Step

# Past this many ways of being in flight at the start of a block, counts of holders and guards are given up.
_MOST_KINDS = 256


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


# For each register, the instruction that has it in flight. The inner dicts are shared, and never changed.
_State = dict[_Flight, dict[int, int]]


def check_waits(listing: Listing, report: HazardReport) -> None:
    walker, flow = _Walker(listing, report), listing.flow
    entries: list[_State] = [{} for _ in flow.spans]

    def visit(block: int) -> Iterator[int]:
        state = walker.walk(flow.spans[block], dict(entries[block]))
        for successor in flow.successors[block]:
            # Threads that fall through a jump have failed its guard, and ran nothing else under that guard.
            failed = (
                listing.steps[flow.spans[block][-1]].guard if listing.untaken.get(block) == successor else 0
            )
            entry, grew = entries[successor], False
            for flight, producers in state.items():
                if failed and flight.guard == failed:
                    continue
                if flight not in entry and len(entry) >= _MOST_KINDS:
                    flight = flight._replace(guard=0, holders=tuple(min(n, 1) for n in flight.holders))
                known = entry.get(flight, {})
                if known is not producers and not producers.keys() <= known.keys():
                    entry[flight], grew = (producers | known if known else producers), True
            if grew:
                yield successor

    fixpoint(len(flow.spans), visit)


def _gathered(items: Iterable[tuple[_Flight, dict[int, int]]]) -> _State:
    state: _State = {}
    for flight, producers in items:
        state[flight] = state[flight] | producers if flight in state else producers
    return state


@lru_cache(1 << 14)
def _held_by(
    flight: _Flight, timing: Timing, write: int | None, read: int | None, limits: tuple[int, ...]
) -> _Flight:
    """Count among the holders the producer, or a later member of its queue, which sets these barriers."""
    barriers = {write} if flight.are_results or timing.unit != flight.unit else {write, read}
    counts = [
        min(count + (barrier in barriers), limits[barrier]) for barrier, count in enumerate(flight.holders)
    ]
    return flight._replace(holders=tuple(counts))


@lru_cache(1 << 12)
def _issued(
    are_results: bool,
    timing: Timing,
    guard: int,
    write: int | None,
    read: int | None,
    limits: tuple[int, ...],
) -> _Flight:
    outlives_exit = are_results or timing.outlives_exit
    flight = _Flight(are_results, timing.queue, timing.unit, outlives_exit, guard, (0,) * BARRIERS)
    return _held_by(flight, timing, write, read, limits)


class _Walker:
    def __init__(self, listing: Listing, report: HazardReport) -> None:
        self._steps, self._codes, self._report = listing.steps, listing.codes, report
        self._guards = {abs(step.guard) for step in self._steps if step.guard and step.timing.variable}
        # More holders than any wait leaves are all alike.
        limits = [1] * BARRIERS
        for step in self._steps:
            for barrier, left in step.counted_waits:
                limits[barrier] = max(limits[barrier], left + 1)
        self._limits = tuple(limits)

    def walk(self, positions: range, state: _State) -> _State:
        for position in positions:
            step, code = self._steps[position], self._codes[position]
            if state:
                for barrier in code.wait:
                    state = {flight: own for flight, own in state.items() if not flight.holders[barrier]}
                for barrier, left in step.counted_waits:
                    state = {flight: own for flight, own in state.items() if flight.holders[barrier] <= left}
                if queue := step.timing.drains_queue:
                    state = {f: own for f, own in state.items() if f.are_results or f.queue != queue}
                state = self._check_leaving(position, self._check_registers(position, step, state))
            if step.timing.variable:
                state = self._issue(position, step, code, state)
            if not self._guards.isdisjoint(step.writes):
                state = _gathered(
                    (flight._replace(guard=0) if abs(flight.guard) in step.writes else flight, producers)
                    for flight, producers in state.items()
                )
        return state

    def _check_registers(self, position: int, step: Step, state: _State) -> _State:
        timing, caught = step.timing, set()
        touched = step.reads + step.writes
        for flight, producers in state.items():
            for register in touched if flight.are_results else step.writes:
                if register not in producers:
                    continue
                if flight.guard and flight.guard == -step.guard and not timing.reads_other_lanes:
                    continue
                is_read = flight.are_results and register in step.reads
                if is_read or not flight.queue or flight.queue != timing.queue:
                    self._report.unwaited(Clash(producers[register], position, register), flight.are_results)
                    caught.add((producers[register], flight.are_results))
        if not caught:
            return state
        # The wait that mends a hazard would cover the later uses too.
        left = {
            flight: {
                r: p for r, p in producers.items() if caught.isdisjoint([(p, True), (p, flight.are_results)])
            }
            for flight, producers in state.items()
        }
        return {flight: producers for flight, producers in left.items() if producers}

    def _check_leaving(self, position: int, state: _State) -> _State:
        leaving = self._steps[position].leaving
        if not leaving or leaving not in (Leaving.GRAPHICS_EXIT, Leaving.CALL_OUT, Leaving.WAITING_CALL):
            return state
        left = {
            f: own for f, own in state.items() if leaving is Leaving.GRAPHICS_EXIT and not f.outlives_exit
        }
        if leaving is not Leaving.WAITING_CALL:
            for flight, producers in state.items():
                for register, producer in producers.items() if flight not in left else ():
                    self._report.unwaited(
                        Clash(producer, position, register), flight.are_results, leaves=True
                    )
        return left

    def _issue(self, position: int, step: Step, code: ControlCode, state: _State) -> _State:
        timing, limits, read = step.timing, self._limits, code.read_barrier
        write = code.write_barrier if step.writes or timing.write_barrier_holds else None
        if timing.queue and (write is not None or read is not None):
            state = _gathered(
                (
                    _held_by(flight, timing, write, read, limits) if flight.queue == timing.queue else flight,
                    own,
                )
                for flight, own in state.items()
            )
        for are_results, registers in ((True, step.writes), (False, step.sources)):
            if registers:
                flight = _issued(are_results, timing, step.guard, write, read, limits)
                state[flight] = state.get(flight, {}) | dict.fromkeys(registers, position)
        return state
