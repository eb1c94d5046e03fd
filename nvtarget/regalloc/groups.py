"""Numbers: variables are tied into groups, and each group gets the lowest registers that fit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import attrs

from ..vocabulary import DataFile
from .code import Code, Node
from .ranges import Interval, Ranges, Timeline

WIDEST = 4


@attrs.define(eq=False, weakref_slot=False)
class Group:
    """Lane n is the register n after the group's first. A pinned group starts at register 0."""

    file: DataFile
    last_start: int = 0
    alignment: int = 1
    pinned: bool = False
    # The lane of each variable, and when each lane is in use.
    members: dict[int, int] = attrs.Factory(dict)
    lanes: dict[int, Timeline] = attrs.Factory(dict)

    def during(self, ranges: Ranges) -> Group:
        """A copy whose members have these lives."""
        twin = Group(self.file, self.last_start, self.alignment, self.pinned, self.members.copy(), {})
        for member, lane in self.members.items():
            twin.lanes.setdefault(lane, Timeline()).add(ranges[member])
        return twin

    def intervals(self) -> list[Interval]:
        return [interval for timeline in self.lanes.values() for interval in timeline]

    def starts(self) -> range:
        return range(0, self.last_start + 1, self.alignment)

    def first_fit(self, guest: Group, starts: Iterable[int]) -> int | None:
        """The first of these lanes at which another group can start."""
        for start in starts:
            for lane, timeline in guest.lanes.items():
                if (own := self.lanes.get(start + lane)) and own.clashes(timeline):
                    break
            else:
                return start
        return None

    def absorb(self, guest: Group, start: int) -> None:
        for lane, timeline in guest.lanes.items():
            self.lanes.setdefault(start + lane, Timeline()).add(timeline)
        for member, lane in guest.members.items():
            self.members[member] = start + lane
        self.last_start = min(self.last_start, guest.last_start - start)


class Groups:
    """A union-find of variables that keeps their distances. `unmet` has those whose constraints fail."""

    def __init__(self, code: Code, ranges: Ranges, budgets: Mapping[DataFile, int]) -> None:
        self._book, self._budgets = code.book, budgets
        self.pinned = {file: Group(file, pinned=True) for file in budgets}
        self.group_of: dict[int, Group] = {}
        self.unmet: list[int] = []
        for variable, life in ranges.items():
            file, lanes = code.variables[variable].file, {0: Timeline(life)}
            self.group_of[variable] = Group(file, budgets[file] - 1, members={variable: 0}, lanes=lanes)
        for node in code.nodes():
            self._constrain(node)
        for variable in ranges:
            file, number, _ = code.variables[variable]
            if number is not None and not self._tie(self.pinned[file], number, variable):
                self.unmet.append(variable)

    def place_of(self, variable: int) -> tuple[Group, int]:
        group = self.group_of[variable]
        return group, group.members[variable]

    def join(self, first: int, second: int, distance: int = 0) -> bool:
        """Put the second variable so many registers after the first, if that can be done."""
        group, lane = self.place_of(first)
        return self._tie(group, lane + distance, second)

    def free(self) -> list[Group]:
        """The groups that are not pinned."""
        return [group for group in dict.fromkeys(self.group_of.values()) if not group.pinned]

    def _constrain(self, node: Node) -> None:
        if node.reach:
            for group, lane in map(self.place_of, node.reads + node.writes):
                group.last_start = min(group.last_start, node.reach - 1 - lane)
        for side, span in node.runs:
            run = side[span]
            file = self.group_of[run[0]].file
            alignment = self._book.ask("register_alignment", file=file, count=len(run)).answer
            if not self._tie(Group(file, self._budgets[file], alignment), 0, run[0]):
                self.unmet.append(run[0])
            self.unmet += [variable for at, variable in enumerate(run) if not self.join(run[0], variable, at)]
        if node.tied is not None and not self.join(node.writes[0], node.reads[node.tied]):
            self.unmet.append(node.writes[0])

    def _tie(self, host: Group, lane: int, variable: int) -> bool:
        """Put a variable, and so its whole group, in a lane of another."""
        guest = self.group_of[variable]
        start = lane - guest.members[variable]
        if guest is host or guest.file is not host.file:
            return guest is host and not start
        # The host is the stricter of the two, or else the one that starts first, or else the larger.
        guest_rank = guest.pinned, guest.alignment, -start, len(guest.members)
        if guest_rank > (host.pinned, host.alignment, 0, len(host.members)):
            host, guest, start = guest, host, -start
        if start not in guest.starts() or host.first_fit(guest, [start]) is None:
            return False
        host.absorb(guest, start)
        self.group_of.update(dict.fromkeys(guest.members, host))
        return True


class Registers:
    """The chip's registers as they are handed out. Each file is one group, at first of the pinned values."""

    def __init__(self, groups: Groups, ranges: Ranges) -> None:
        self.files = {file: group.during(ranges) for file, group in groups.pinned.items()}

    def lowest(self, group: Group) -> int | None:
        return self.files[group.file].first_fit(group, group.starts())

    def place(self, groups: Iterable[Group]) -> list[Group]:
        """Give each group in turn the lowest registers that fit. Gives those that found none."""
        homeless = []
        for group in groups:
            if (start := self.lowest(group)) is None:
                homeless.append(group)
            else:
                self.files[group.file].absorb(group, start)
        return homeless

    def numbers(self) -> dict[int, int]:
        return {member: number for file in self.files.values() for member, number in file.members.items()}

    def count(self) -> int:
        """The highest general register in use, plus one."""
        return max(self.files[DataFile.GPR].lanes, default=-1) + 1
