"""The dependence graph of a listing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..vocabulary import Op
from .listing import FILES, Listing, Step

# Only TRUE dependences carry a value. Renaming registers could remove the ANTI and OUTPUT ones.
TRUE, ANTI, OUTPUT, MEMORY, EXIT = "true", "anti", "output", "memory", "exit"

# The other step, the least cycles from the issue of the earlier to that of the later, and the kind.
Dependence = tuple[int, int, str]


class Graph(NamedTuple):
    """Steps move only within their region, which ends at each fence and at the end of each block.

    Dependences run between regions too. They change no order, but tell each region what is late at its
    start and what is urgent after its end.
    """

    predecessors: list[list[Dependence]]
    successors: list[list[Dependence]]
    regions: list[range]


def dependence_graph(listing: Listing) -> Graph:
    steps = listing.steps
    predecessors = _register_dependences(steps)
    _add_memory_order(steps, predecessors)
    successors: list[list[Dependence]] = [[] for _ in steps]
    for later, dependences in enumerate(predecessors):
        for earlier, cycles, kind in dependences:
            successors[earlier].append((later, cycles, kind))
    cuts = {path.start for path in listing.paths()}
    cuts |= {index + side for index, step in enumerate(steps) if step.timing.ordering == "fence" for side in (0, 1)}
    return Graph(predecessors, successors, [range(*ends) for ends in pairwise(sorted(cuts))])


def _register_dependences(steps: Sequence[Step]) -> list[list[Dependence]]:
    predecessors = []
    writers: dict[int, int] = {}
    readers: dict[int, list[int]] = {}
    awaited_at_exit: list[Dependence] = []
    for index, (insn, timing, reads, sources, writes) in enumerate(steps):
        found: list[Dependence] = []
        for register in reads:
            if register in writers:
                writer, file = steps[writers[register]].timing, FILES[register % len(FILES)]
                cycles = writer.write_release if writer.variable else writer.result_delay[file] + timing.early_read[file]
                found.append((writers[register], cycles, TRUE))
            readers.setdefault(register, []).append(index)
        for register in writes:
            if writers.get(register, index) != index:
                writer, file = steps[writers[register]].timing, FILES[register % len(FILES)]
                cycles = writer.write_release if writer.variable else writer.result_delay[file] - timing.overlap[file]
                found.append((writers[register], cycles, OUTPUT))
            for reader in readers.pop(register, ()):
                if reader != index:
                    other = steps[reader]
                    late = other.timing.variable and register in other.sources
                    found.append((reader, other.timing.read_release if late else 0, ANTI))
            writers[register] = index
        if insn.op is Op.EXIT:
            found += awaited_at_exit
            awaited_at_exit = []
        elif timing.variable and (writes or (sources and timing.outlives_exit)):
            awaited_at_exit.append((index, timing.write_release if writes else timing.read_release, EXIT))
        predecessors.append(found)
    return predecessors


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
