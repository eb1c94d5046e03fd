"""The dependence graph of a listing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..vocabulary import Op
from .listing import FILES, Listing, Path, Step

# Only TRUE dependences carry a value; renaming registers could remove the ANTI and OUTPUT ones.
# DRAIN is the wait of an exit or a call for what is still in flight.
TRUE, ANTI, OUTPUT, MEMORY, DRAIN = "true", "anti", "output", "memory", "drain"

# The other step, the least cycles from the issue of the earlier to that of the later, and the kind.
Dependence = tuple[int, int, str]

# For each register, the steps that last wrote it, or that have read it since.
_Users = dict[int, tuple[int, ...]]
_REMEMBERED = 3


class Graph(NamedTuple):
    """Steps move only within their region, which ends at each fence and at the end of each block.

    Dependences run between regions too, along forward paths. Those fix no order and need not be complete:
    they tell each region what is late at its start, and what is urgent after its end.
    """

    predecessors: list[list[Dependence]]
    successors: list[list[Dependence]]
    regions: list[range]
    least_stalls: list[int]


def dependence_graph(listing: Listing, paths: list[Path]) -> Graph:
    steps = listing.steps
    predecessors: list[list[Dependence]] = []
    entries: dict[int, tuple[_Users, _Users]] = {}
    for index, path in enumerate(paths):
        writers, readers = entries.pop(index, ({}, {}))
        late_readers = _add_registers(steps, path, writers, readers, predecessors)
        for successor in path.successors:
            if successor > index:
                known = entries.setdefault(successor, ({}, {}))
                _merge(known[0], writers)
                _merge(known[1], late_readers)
    _add_memory_order(steps, predecessors)
    _add_drains(listing, predecessors)
    successors: list[list[Dependence]] = [[] for _ in steps]
    for later, dependences in enumerate(predecessors):
        for earlier, cycles, kind in dependences:
            successors[earlier].append((later, cycles, kind))
    cuts = {path.start for path in paths}
    cuts |= {
        index + side for index, step in enumerate(steps) if step.timing.ordering == "fence" for side in (0, 1)
    }
    regions = [range(*ends) for ends in pairwise(sorted(cuts))]
    return Graph(predecessors, successors, regions, [step.timing.least_stall for step in steps])


def _merge(known: _Users, new: _Users) -> None:
    if not known:
        known |= new
        return
    for register, users in new.items():
        if known.setdefault(register, users) != users:
            known[register] = tuple(sorted({*users, *known[register]})[-_REMEMBERED:])


def _add_registers(
    steps: Sequence[Step],
    path: Path,
    writers: _Users,
    earlier_readers: _Users,
    predecessors: list[list[Dependence]],
) -> _Users:
    """Add the dependences of a path and update `writers`. Gives the readers that may outlast the path."""
    readers = {register: list(users) for register, users in earlier_readers.items()}
    for index in range(path.start, path.stop):
        step = steps[index]
        found = []
        for register in step.reads:
            for writer in writers.get(register, ()):
                found.append((writer, _cycles(steps[writer], step, register, True), TRUE))
            if register in readers:
                readers[register].append(index)
            else:
                readers[register] = [index]
        for register in step.writes:
            previous = writers.get(register, ())
            for writer in previous:
                if writer != index:
                    found.append((writer, _cycles(steps[writer], step, register, False), OUTPUT))
            for reader in readers.pop(register, ()):
                if reader != index:
                    other = steps[reader]
                    is_late = other.timing.variable and register in other.sources
                    found.append((reader, other.timing.read_release if is_late else 0, ANTI))
            # A guarded write leaves the last one visible to the other threads.
            writers[register] = (*previous[-1:], index) if step.guard else (index,)
        predecessors.append(found)
    return {
        register: late
        for register, users in readers.items()
        if (late := tuple([user for user in users if steps[user].timing.variable][-_REMEMBERED:]))
    }


def _cycles(writer: Step, user: Step, register: int, reading: bool) -> int:
    if writer.timing.variable:
        return writer.timing.write_release
    if user.guard and opposed(writer, user):
        return 0
    file = FILES[register % len(FILES)]
    return writer.timing.result_delay[file] + (
        user.timing.early_read[file] if reading else -user.timing.overlap[file]
    )


def opposed(writer: Step, user: Step) -> bool:
    """Whether their guards keep the two apart, provided that nothing between them writes the predicate."""
    return writer.guard == -user.guard != 0 and not user.timing.reads_other_lanes


def _add_drains(listing: Listing, predecessors: list[list[Dependence]]) -> None:
    for_exit: list[Dependence] = []
    for_call: list[Dependence] = []
    for index, (insn, timing, _, sources, writes, _) in enumerate(listing.steps):
        if insn.op is Op.EXIT:
            predecessors[index] += for_exit
            for_exit = []
        elif insn.op is Op.CALL:
            free = listing.callee_waits(insn)
            predecessors[index] += [(step, 0 if free else cycles, DRAIN) for step, cycles, _ in for_call]
            for_exit, for_call = [], []
        elif timing.variable and (writes or sources):
            for_call.append((index, timing.write_release if writes else timing.read_release, DRAIN))
            if writes or timing.outlives_exit:
                for_exit.append(for_call[-1])


def _add_memory_order(steps: Sequence[Step], predecessors: list[list[Dependence]]) -> None:
    effect: list[int] = []
    volatile: list[int] = []
    reads: list[int] = []
    for index, step in enumerate(steps):
        ordering = step.timing.ordering
        if ordering == "effect":
            earlier, effect, reads = effect + reads, [index], []
        elif ordering == "volatile":
            earlier, volatile = effect + volatile, [index]
            reads.append(index)
        elif ordering == "read":
            earlier = effect
            reads.append(index)
        else:
            continue
        predecessors[index] += [(other, 0, MEMORY) for other in earlier]
