"""A limit on the list scheduler: no instruction goes early if too many values would then be live."""

from __future__ import annotations

from collections.abc import Sequence

from ..scheduler.ordering import Hold
from ..vocabulary import DataFile
from .code import Code

# An instruction goes early by at most this many places, which keeps the work linear.
WINDOW = 64
_ISSUED = -1 << 30


class Pressure:
    """The live values of one file before each node that has not issued, if those keep their given order."""

    def __init__(self, code: Code, live_in: Sequence[set[int]], file: DataFile, limit: int) -> None:
        counted = {
            index for index, variable in enumerate(code.variables) if variable.file is file
        } - code.undefined
        index = count = sum(map(len, code.blocks))
        self._limit, self._live = limit, [0] * count
        # For each node, the registers that it takes, and the remaining readers of each value that it reads.
        # Those come last first, and a value that outlives its block has a reader past the end.
        self._takes = [0] * count
        self._readers: list[list[list[int]]] = [[] for _ in range(count)]
        for nodes, successors in zip(code.blocks[::-1], code.flow.successors[::-1], strict=True):
            live = {variable: [count] for block in successors for variable in live_in[block] & counted}
            for node in reversed(nodes):
                index -= 1
                for variable in node.writes:
                    if variable in counted and variable not in node.kept:
                        self._takes[index] += 1
                        live.pop(variable, None)
                for variable in counted.intersection(node.reads):
                    (readers := live.setdefault(variable, [])).append(index)
                    self._readers[index].append(readers)
                self._live[index] = len(live)

    def obstacle(self, first: int, index: int) -> int | None:
        """The node that would pass the limit, if the one at `index` went ahead of all from `first` on."""
        growth = self._takes[index]
        for readers in self._readers[index]:
            growth -= len(readers) == 1
        if growth <= 0:
            return None
        peak = max(self._live[first:index])
        return self._live.index(peak, first) if peak + growth > self._limit else None

    def issue(self, first: int, index: int) -> None:
        live, growth = self._live, self._takes[index]
        live[index] = _ISSUED
        for readers in self._readers[index]:
            if len(readers) == 1:
                growth -= 1
            elif readers[0] == index:
                freed = readers[1] + 1
                live[freed:index] = [count - 1 for count in live[freed:index]]
            del readers[readers.index(index, -WINDOW - 1)]
        if growth and index > first:
            live[first:index] = [count + growth for count in live[first:index]]


def within(pressures: Sequence[Pressure], count: int) -> Hold:
    """The list scheduler's `hold`. The first remaining node may always go, so it cannot get stuck."""
    issued, first = [False] * (count + 1), 0

    def hold(index: int) -> int | None:
        nonlocal first
        if index - first > WINDOW:
            return next(other for other in range(index - WINDOW - 1, -1, -1) if not issued[other])
        for pressure in pressures if index > first else ():
            if (obstacle := pressure.obstacle(first, index)) is not None:
                return obstacle
        for pressure in pressures:
            pressure.issue(first, index)
        issued[index] = True
        while issued[first]:
            first += 1
        return None

    return hold
