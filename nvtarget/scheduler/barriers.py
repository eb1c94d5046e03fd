"""Barriers for steps in their final order: which each one sets, and which it waits for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ..ir.control import BARRIERS
from ..vocabulary import Op
from .dependences import ANTI, DRAIN, OUTPUT, TRUE, Graph
from .listing import Listing, Path, Step, settle
from .ordering import issue_times


class Barriers(NamedTuple):
    """By position: the barrier that a step sets for its results and for its sources, and its wait mask."""

    write: list[int | None]
    read: list[int | None]
    wait: list[int]


class _Group:
    """Results and sources that share a barrier: it is set at `start` and first waited for at `need`."""

    def __init__(self, start: int, need: int, release: int, numbers: list[int | None]) -> None:
        self.start, self.need, self.release = start, need, release
        self.members = [(numbers, start)]

    def absorb(self, other: _Group) -> None:
        self.start, self.need = min(self.start, other.start), min(self.need, other.need)
        self.release = max(self.release, other.release)
        if len(self.members) < len(other.members):
            self.members, other.members = other.members, self.members
        self.members += other.members


def assign_barriers(listing: Listing, graph: Graph, order: Sequence[int], paths: list[Path]) -> Barriers:
    steps = [listing.steps[index] for index in order]
    barriers = Barriers([None] * len(steps), [None] * len(steps), [0] * len(steps))
    free_from = [0] * BARRIERS
    for group in sorted(_share(listing, graph, order, barriers), key=lambda group: group.start):
        # The one that has been free longest is the least likely to be pending on another path.
        number = free_from.index(min(free_from))
        if free_from[number] == group.start > 0:
            barriers.wait[group.start] |= 1 << number
        free_from[number] = group.need
        for numbers, position in group.members:
            numbers[position] = number
    _add_waits(listing, steps, paths, barriers)
    return barriers


def _needs(graph: Graph, step: int, positions: Sequence[int]) -> tuple[int, int]:
    """The position of the first step to need a step's results, and of the first to overwrite its sources."""
    results = sources = len(positions)
    for later, cycles, kind in graph.successors[step]:
        if kind in (TRUE, OUTPUT, DRAIN):
            results = min(results, positions[later])
        if kind is DRAIN or (kind is ANTI and cycles):
            sources = min(sources, positions[later])
    return results, sources


def _share(listing: Listing, graph: Graph, order: Sequence[int], barriers: Barriers) -> list[_Group]:
    """Group what is in flight so that no more groups than barriers are ever open, at the least delay."""
    times = issue_times(graph, order)
    deadlines = [*[times[index] for index in order], 1 << 60]
    positions = sorted(range(len(order)), key=order.__getitem__)
    closed: list[_Group] = []
    open_: list[_Group] = []
    for position, index in enumerate(order):
        step, now = listing.steps[index], times[index]
        if not step.timing.variable:
            continue
        result_need, source_need = _needs(graph, index, positions)
        closed += [group for group in open_ if group.need <= position]
        open_ = [group for group in open_ if group.need > position]
        if step.writes:
            open_.append(_Group(position, result_need, now + step.timing.write_release, barriers.write))
        # The wait for its results covers a step's sources too, if it comes soon enough.
        if step.sources and (not step.writes or source_need < result_need):
            open_.append(_Group(position, source_need, now + step.timing.read_release, barriers.read))
        while len(open_) > BARRIERS:
            open_.sort(key=lambda group: group.need)
            delay, first, second = min(
                (max(a.release, b.release) - deadlines[a.need], i, j)
                for (i, a), (j, b) in combinations(enumerate(open_), 2)
            )
            oldest = min(open_, key=lambda group: group.release if group.start < position else 1 << 60)
            if max(oldest.release - now, 0) < delay and all(p < position for _, p in oldest.members[-2:]):
                oldest.need = position  # Waiting for it here, early, costs less than sharing.
                closed.append(oldest)
                open_.remove(oldest)
            else:
                open_[first].absorb(open_.pop(second))
    return closed + open_


# What a barrier holds is a set of registers as bits: those being written, being read, and needed by an exit.
_Held = tuple[int, int, bool]
_NOTHING: _Held = (0, 0, False)


def _add_waits(listing: Listing, steps: Sequence[Step], paths: list[Path], barriers: Barriers) -> None:
    """Follow every path, and wait wherever a step meets a register that a barrier holds."""
    entries = [[_NOTHING] * BARRIERS for _ in paths]

    def visit(index: int) -> Iterator[int]:
        held = list(entries[index])
        for position in range(paths[index].start, paths[index].stop):
            _pass(listing, steps[position], position, held, barriers)
        for successor in paths[index].successors:
            merged = [
                (a[0] | b[0], a[1] | b[1], a[2] or b[2])
                for a, b in zip(held, entries[successor], strict=True)
            ]
            if merged != entries[successor]:
                entries[successor] = merged
                yield successor

    settle(paths, visit)


def _bits(registers: tuple[int, ...]) -> int:
    bits = 0
    for register in registers:
        bits |= 1 << register
    return bits


def _pass(listing: Listing, step: Step, position: int, held: list[_Held], barriers: Barriers) -> None:
    op, writes = step.insn.op, _bits(step.writes)
    if op is Op.CALL and listing.callee_waits(step.insn):
        held[:] = [_NOTHING] * BARRIERS
    touches, overwrites = (-1, -1) if op is Op.CALL else (_bits(step.reads) | writes, writes)
    wait = barriers.wait[position]
    for number, (results, sources, outlives) in enumerate(held):
        if results & touches or sources & overwrites or (outlives and op is Op.EXIT) or wait >> number & 1:
            wait |= 1 << number
            held[number] = _NOTHING
    barriers.wait[position] = wait
    if step.timing.variable:
        write, read = barriers.write[position], barriers.read[position]
        if write is not None:
            held[write] = (held[write][0] | writes, held[write][1], True)
        if step.sources and (cover := write if read is None else read) is not None:
            results, sources, outlives = held[cover]
            held[cover] = (results, sources | _bits(step.sources), outlives or step.timing.outlives_exit)
