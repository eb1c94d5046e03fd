"""Numbers: variables are tied into groups, and each group gets the lowest registers that fit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache

from ..vocabulary import DataFile
from .code import Code, Node
from .ranges import Interval, Timeline

WIDEST = 4


class Group:
    """Lane n is the register n after the group's first. A pinned group starts at register 0."""

    __slots__ = ("alignment", "file", "lanes", "last_start", "members", "pinned")

    def __init__(self, file: DataFile, last_start: int, alignment: int = 1, pinned: bool = False) -> None:
        self.file, self.last_start, self.alignment, self.pinned = file, last_start, alignment, pinned
        self.lanes: dict[int, Timeline] = {}
        self.members: list[int] = []

    def copy(self) -> Group:
        twin = Group(self.file, self.last_start, self.alignment, self.pinned)
        twin.lanes = {lane: Timeline(timeline.intervals.copy()) for lane, timeline in self.lanes.items()}
        return twin

    def length(self) -> int:
        return sum([end - start for lane in self.lanes.values() for start, end, _ in lane.intervals])

    def start(self) -> int:
        return min([lane.intervals[0][0] for lane in self.lanes.values() if lane.intervals], default=0)

    def end(self) -> int:
        return max([lane.ends[-1] for lane in self.lanes.values() if lane.ends], default=0)


class Groups:
    """A union-find of variables that keeps their distances. `unmet` has those whose constraints fail."""

    def __init__(
        self, code: Code, ranges: Mapping[int, list[Interval]], budgets: Mapping[DataFile, int]
    ) -> None:
        self.code, self.budgets = code, budgets
        self.group_of: dict[int, Group] = {}
        self.lane_of = dict.fromkeys(ranges, 0)
        self.pinned = {file: Group(file, 0, pinned=True) for file in budgets}
        self.unmet: list[int] = []
        for variable, intervals in ranges.items():
            file = code.variables[variable].file
            group = self.group_of[variable] = Group(file, budgets[file] - 1)
            group.lanes[0], group.members = Timeline(intervals.copy()), [variable]
        self._alignment = cache(
            lambda file, count: code.book.ask("register_alignment", file=file, count=count).answer
        )
        for nodes in code.blocks:
            for node in nodes:
                if node.runs or node.tied is not None or node.reach:
                    self._constrain(node)
        for variable in ranges:
            file, number, _ = code.variables[variable]
            if number is not None:
                self._require(self.pinned[file], number, variable)

    def _constrain(self, node: Node) -> None:
        if node.reach:
            for variable in node.reads + node.writes:
                group = self.group_of[variable]
                group.last_start = min(group.last_start, node.reach - 1 - self.lane_of[variable])
        for side, span in node.runs:
            first, *others = side[span]
            file = self.group_of[first].file
            self._require(Group(file, self.budgets[file], self._alignment(file, 1 + len(others))), 0, first)
            for distance, variable in enumerate(others, 1):
                self._require(self.group_of[first], self.lane_of[first] + distance, variable)
        if node.tied is not None:
            self._require(self.group_of[node.writes[0]], self.lane_of[node.writes[0]], node.reads[node.tied])

    def _require(self, host: Group, lane: int, variable: int) -> None:
        if not self._tie(host, lane, variable):
            self.unmet.append(variable)

    def join(self, first: int, second: int) -> bool:
        """Give two variables one register, if that can be done."""
        return self._tie(self.group_of[first], self.lane_of[first], second)

    def _tie(self, host: Group, lane: int, variable: int) -> bool:
        """Put a variable, and so its whole group, in a lane of another."""
        guest, shift = self.group_of[variable], lane - self.lane_of[variable]
        if guest is host or guest.file is not host.file:
            return guest is host and not shift
        if (guest.pinned, guest.alignment, -shift, len(guest.members)) > (
            host.pinned,
            host.alignment,
            0,
            len(host.members),
        ):
            host, guest, shift = guest, host, -shift
        if shift < 0 or shift % guest.alignment or shift > guest.last_start:
            return False
        for lane, timeline in guest.lanes.items():
            if (known := host.lanes.get(lane + shift)) is not None:
                longer, shorter = (
                    (known, timeline) if len(known.ends) > len(timeline.ends) else (timeline, known)
                )
                if longer.clashes(shorter.intervals):
                    return False
        for lane, timeline in guest.lanes.items():
            if (known := host.lanes.setdefault(lane + shift, timeline)) is not timeline:
                known.add(timeline.intervals)
        for member in guest.members:
            self.group_of[member] = host
            self.lane_of[member] += shift
        host.members += guest.members
        host.last_start = min(host.last_start, guest.last_start - shift)
        return True

    def retime(self, ranges: Mapping[int, list[Interval]]) -> None:
        """Take the ranges of another order, in which the variables of each lane still follow each other."""
        for group in dict.fromkeys(self.group_of.values()):
            if len(group.members) == 1:
                group.lanes = {self.lane_of[group.members[0]]: Timeline(ranges[group.members[0]])}
                continue
            group.lanes = {lane: Timeline([]) for lane in group.lanes}
            for member in group.members:
                group.lanes[self.lane_of[member]].add(ranges[member])

    def free(self) -> list[Group]:
        """The groups that are not pinned."""
        return [group for group in dict.fromkeys(self.group_of.values()) if not group.pinned]


class Registers:
    """The chip's registers as they are handed out, beginning with the pinned ones."""

    def __init__(self, groups: Groups) -> None:
        self._files: dict[DataFile, list[Timeline]] = {file: [] for file in groups.budgets}
        self._groups = groups
        self.starts: dict[Group, int] = {}
        for group in groups.pinned.values():
            self.take(group, 0)

    def lowest(self, group: Group) -> int | None:
        """The lowest register at which a group can start."""
        registers = self._files[group.file]
        lanes = [(lane, timeline.intervals) for lane, timeline in group.lanes.items()]
        for start in range(0, group.last_start + 1, group.alignment):
            for lane, intervals in lanes:
                if start + lane < len(registers) and registers[start + lane].clashes(intervals):
                    break
            else:
                return start
        return None

    def take(self, group: Group, start: int) -> None:
        self.starts[group], registers = start, self._files[group.file]
        for lane, timeline in group.lanes.items():
            while len(registers) <= start + lane:
                registers.append(Timeline([]))
            registers[start + lane].add(timeline.intervals)

    def place(self, groups: Iterable[Group]) -> list[Group]:
        """Give each group in turn the lowest registers that fit. Gives those that found none."""
        homeless = []
        for group in groups:
            if (start := self.lowest(group)) is None:
                homeless.append(group)
            else:
                self.take(group, start)
        return homeless

    def numbers(self) -> dict[int, int]:
        """The register of each variable."""
        lane_of = self._groups.lane_of
        return {
            member: start + lane_of[member]
            for group, start in self.starts.items()
            for member in group.members
        }

    def count(self) -> int:
        """The highest general register in use, plus one."""
        return len(self._files[DataFile.GPR])


def widest_then_earliest(group: Group) -> tuple[int, int, int]:
    """Single registers pack tightly in the order in which they start. Those with a short reach go first."""
    return -group.alignment, group.last_start + len(group.lanes), group.start()
