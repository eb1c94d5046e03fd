"""Live ranges, as sorted intervals. Node n reads at point 2n and writes at point 2n + 1."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import itemgetter

from ..vocabulary import DataFile
from .code import Code, Kind

# The first point, the point after the last, and the value that is held.
Interval = tuple[int, int, int]
_end = itemgetter(1)


class Timeline:
    """When one register is in use. Two variables that hold one value can use it at once."""

    __slots__ = ("ends", "intervals")

    def __init__(self, intervals: list[Interval]) -> None:
        self.intervals = intervals
        self.ends = list(map(_end, intervals))

    def clashes(self, others: list[Interval]) -> bool:
        intervals, ends = self.intervals, self.ends
        for start, end, value in others:
            index = bisect_right(ends, start)
            while index < len(ends) and intervals[index][0] < end:
                if intervals[index][2] != value:
                    return True
                index += 1
        return False

    def add(self, others: list[Interval]) -> None:
        intervals, ends = self.intervals, self.ends
        for start, end, value in others:
            first = stop = bisect_right(ends, start)
            while stop < len(ends) and intervals[stop][0] < end:
                start, end = min(start, intervals[stop][0]), max(end, ends[stop])
                stop += 1
            intervals[first:stop] = ((start, end, value),)
            ends[first:stop] = (end,)


def live_ranges(code: Code, live: Sequence[set[int]]) -> dict[int, list[Interval]]:
    """The intervals of each variable, given what is live into each block. Drops unread copies."""
    undefined = code.undefined
    spans: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    written: defaultdict[int, list[int]] = defaultdict(list)
    copies = []

    def add(variable: int, start: int, end: int) -> None:
        known = spans[variable]
        if known and known[-1][0] <= end:
            end = max(end, known.pop()[1])
        known.append((start, end))

    point = 2 * sum(map(len, code.blocks))
    for block in reversed(range(len(code.blocks))):
        ends = {variable: point for successor in code.flow.successors[block] for variable in live[successor]}
        nodes = code.blocks[block]
        for node in reversed(nodes):
            point -= 2
            if node.kind in (Kind.COPY, Kind.CONSTANT) and node.writes[0] not in ends:
                node.kind, node.reads, node.writes, node.kept = Kind.MARK, [], [], ()
            elif node.kind is Kind.COPY and len(node.reads) == 1:
                copies.append((node.writes[0], node.reads[0]))
            for variable in node.writes:
                written[variable].append(point + 1)
                if variable not in node.kept or variable not in ends:
                    add(variable, point + 1, ends.pop(variable, point + 2))
            for variable in node.reads:
                if variable not in ends:
                    ends[variable] = point + 2 if node.reads_late else point + 1
                    if node.reads_late and variable in undefined:
                        add(variable, point, point + 2)
        for variable, end in ends.items():
            if end > point and variable not in undefined:
                add(variable, point, end)

    # A variable whose only write is a copy holds the value of its source, unless that changes while it lives.
    values: dict[int, int] = {}
    for result, source in reversed(copies):
        value = values.get(source, source)
        if len(written[result]) == 1 and result not in live[0]:
            points = written[value]
            if not any(_any_within(points, start, end) for start, end in spans[result]):
                values[result] = value
    return {
        variable: [(start, end, values.get(variable, variable)) for start, end in reversed(spans[variable])]
        for variable in (*spans, *undefined)
    }


def pressure(code: Code, ranges: Mapping[int, list[Interval]], file: DataFile) -> list[int]:
    """How many variables of a file are live as each node reads its sources."""
    changes = [0] * (sum(map(len, code.blocks)) + 1)
    for variable, intervals in ranges.items():
        if code.variables[variable].file is file:
            for start, end, _ in intervals:
                changes[(start + 1) // 2] += 1
                changes[(end + 1) // 2] -= 1
    return list(accumulate(changes))


def _any_within(descending: list[int], start: int, end: int) -> bool:
    index = bisect_left(descending, 1 - end, key=int.__neg__)
    return index < len(descending) and descending[index] >= start
