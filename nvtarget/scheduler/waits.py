"""Waits: follow every path, and wait wherever a step meets a register that a barrier holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .barriers import Barriers
from .dependences import DRAINING
from .steps import Leaving, Listing, Step


class _Flight(NamedTuple):
    """What some registers that are in flight have in common."""

    barrier: int
    queue: str
    guard: int
    are_results: bool
    outlives_exit: bool


_Held = dict[_Flight, frozenset[int]]
_NONE: frozenset[int] = frozenset()


def add_waits(listing: Listing, steps: Sequence[Step], barriers: Barriers) -> None:
    flow = listing.flow
    entries: list[_Held] = [{} for _ in flow.spans]
    guards = {abs(step.guard) for step in steps if step.guard and step.timing.variable}

    def visit(block: int) -> Iterator[int]:
        held = dict(entries[block])
        for position in flow.spans[block]:
            step = steps[position]
            if held:
                held = _wait(step, position, held, barriers)
            if step.timing.variable:
                _issue(step, barriers.write[position], barriers.read[position], held)
            if not guards.isdisjoint(step.writes):
                held = _without_guards(held, step.writes)
        for successor in flow.successors[block]:
            entry = entries[successor]
            new = {flight: own for flight, own in held.items() if not own <= entry.get(flight, _NONE)}
            for flight, registers in new.items():
                entry[flight] = entry.get(flight, _NONE) | registers
            if new:
                yield successor

    listing.follow_paths(visit)


def _wait(step: Step, position: int, held: _Held, barriers: Barriers) -> _Held:
    """Give the step the waits that it needs. What is left is still in flight."""
    wait, reads, writes, leaving = barriers.wait[position], step.reads, step.writes, step.leaving
    for flight, registers in held.items():
        is_read = flight.are_results and not registers.isdisjoint(reads)
        if is_read or not registers.isdisjoint(writes):
            in_order = not is_read and flight.queue and flight.queue == step.timing.queue
            exclusive = flight.guard and flight.guard == -step.guard and not step.timing.reads_other_lanes
            if not (in_order or exclusive):
                wait |= {flight.barrier}
        if leaving and (leaving in DRAINING or (leaving is Leaving.GRAPHICS_EXIT and flight.outlives_exit)):
            wait |= {flight.barrier}
    if not wait:
        return held
    barriers.wait[position] = wait
    return {flight: registers for flight, registers in held.items() if flight.barrier not in wait}


def _issue(step: Step, write: int | None, read: int | None, held: _Held) -> None:
    timing = step.timing
    if write is not None:
        if timing.queue and not step.guard:
            # Whoever needs these registers now waits for this step, which is last in the queue.
            for flight, registers in held.items():
                if flight.queue == timing.queue and not registers.isdisjoint(step.writes):
                    held[flight] = registers.difference(step.writes)
        flight = _Flight(write, timing.queue, step.guard, True, True)
        held[flight] = held.get(flight, _NONE).union(step.writes)
    barrier = write if read is None else read
    if step.sources and barrier is not None:
        flight = _Flight(barrier, timing.queue, step.guard, False, timing.outlives_exit)
        held[flight] = held.get(flight, _NONE).union(step.sources)


def _without_guards(held: _Held, written: tuple[int, ...]) -> _Held:
    """Once a predicate is written, it no longer says which threads ran what it guarded."""
    left: _Held = {}
    for flight, registers in held.items():
        if abs(flight.guard) in written:
            flight = flight._replace(guard=0)
        left[flight] = left.get(flight, _NONE) | registers
    return left
