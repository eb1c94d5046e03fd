"""Stall counts for steps whose order and barriers are settled."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..ir.control import LONGEST_STALL
from ..ir.operands import REGISTER_LETTERS
from ..targets.distances import can_pair, read_distance
from .barriers import Barriers
from .cycles import Clock
from .dependences import DISTANCE, Graph
from .steps import Leaving, Listing, Step, file_of


class Stalls(NamedTuple):
    """By position. A stall can be too long for one control code."""

    after: list[int]
    # The cycles that a step spends blocked on barriers. The stall before it can take them for free.
    slack: list[int]


def assign_stalls(
    listing: Listing,
    graph: Graph,
    order: Sequence[int],
    positions: Sequence[int],
    barriers: Barriers,
    safe: bool,
) -> Stalls:
    """The shortest safe stalls; with `safe`, the longest.

    Every fixed result is ready by the end of a jump, so only the straight path needs following.
    """
    steps = [graph.steps[index] for index in order]
    spacing = _Spacing(steps, listing.model.barrier_delay)
    distances = spacing.distances
    for position, step in enumerate(steps):
        timing, following = step.timing, position + 1
        if barriers.wait[position] or step.counted_waits:
            spacing.wait(position, barriers.wait[position])
        for earlier, cycles, kind in graph.predecessors[order[position]]:
            if kind is DISTANCE and distances[positions[earlier]] + cycles > distances[-1]:
                spacing.keep_apart(positions[earlier], cycles)
        if timing.variable:
            spacing.set(position, barriers.write[position], barriers.read[position])

        stall = timing.least_stall
        if safe:
            stall = LONGEST_STALL
        elif listing.runs_into(following) and can_pair(timing, steps[following].timing):
            stall = 0
        distances.append(distances[-1] + stall)
        spacing.clock.now += stall
        if step.leaving and step.leaving is not Leaving.EXIT:
            spacing.drain(position)
    return Stalls([after - before for before, after in pairwise(distances)], spacing.slack)


class _Spacing:
    """The distance of each step from the start. Time spent blocked on a barrier is no part of a distance."""

    def __init__(self, steps: Sequence[Step], barrier_delay: int) -> None:
        self.clock = Clock()
        # The last is that of the step that is being placed.
        self.distances = [0]
        self.slack = [0] * (len(steps) + 1)
        self._steps, self._barrier_delay = steps, barrier_delay
        self._setters: dict[int, int] = {}
        self._drained = 0
        timings = {step.timing for step in steps}
        # For each file, an instruction that reads it as early as any here does.
        self._earliest_reader = {
            file: max(timings, key=lambda one: one.read_offset[file]) for file in REGISTER_LETTERS
        }

    def wait(self, position: int, barriers: frozenset[int]) -> None:
        unblocked = self.clock.now
        self.clock.wait(barriers, self._steps[position].counted_waits)
        self.slack[position] = self.clock.now - unblocked
        for barrier in barriers & self._setters.keys():
            self.keep_apart(self._setters[barrier], self._barrier_delay)

    def set(self, position: int, write: int | None, read: int | None) -> None:
        self.clock.set(position, self._steps[position].timing, write, read)
        for barrier in (write, read):
            if barrier is not None:
                self._setters[barrier] = position

    def drain(self, jump: int) -> None:
        """Make whatever follows a jump safe from all that came before it."""
        for position, step in enumerate(self._steps[self._drained : jump + 1], self._drained):
            if not step.timing.variable:
                for file in map(file_of, step.writes):
                    self.keep_apart(position, read_distance(step.timing, self._earliest_reader[file], file))
        if self._setters:
            self.keep_apart(max(self._setters.values()), self._barrier_delay)
        self._drained, distances = jump + 1, self.distances
        if jump and distances[-1] - distances[-2] > LONGEST_STALL and distances[-2] == distances[-3]:
            # A nop will go before the jump, which then cannot be second in a pair.
            distances[-2:] = [distance + 1 for distance in distances[-2:]]

    def keep_apart(self, earlier: int, cycles: int) -> None:
        """Put the step that is being placed at least this far from an earlier one, using slack first."""
        distances, slack = self.distances, self.slack
        missing = distances[earlier] + cycles - distances[-1]
        position = len(distances) - 1
        while missing > 0 and position > earlier:
            if slack[position]:
                taken = min(slack[position], missing)
                distances[position:] = [distance + taken for distance in distances[position:]]
                slack[position] -= taken
                missing -= taken
            position -= 1
        if missing > 0:
            distances[-1] += missing
            self.clock.now += missing
