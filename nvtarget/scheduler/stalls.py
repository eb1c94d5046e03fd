"""Stall counts for steps whose order and barriers are settled."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..ir.control import BARRIERS, LONGEST_STALL
from ..targets.distances import can_pair, read_distance
from .barriers import Barriers
from .cycles import Clock
from .dependences import DISTANCE, Graph
from .steps import Leaving, Listing, file_of


class Stalls(NamedTuple):
    """By position. A stall can be too long for one control code."""

    after: list[int]
    # The cycles that a step spends blocked on barriers. The stall before it can take them for free.
    slack: list[int]


class _Spacing:
    """The distance of each step from the start. Time spent blocked on a barrier is no part of a distance."""

    def __init__(self, count: int) -> None:
        self.clock = Clock()
        # The last is that of the step that is being placed.
        self.distances = [0]
        self.slack = [0] * (count + 1)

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


def assign_stalls(
    listing: Listing,
    graph: Graph,
    order: Sequence[int],
    positions: Sequence[int],
    barriers: Barriers,
    least: int,
) -> Stalls:
    """The shortest safe stalls of at least `least`.

    Every fixed result is ready by the end of a jump, so only the straight path needs following.
    """
    steps = [graph.steps[index] for index in order]
    spacing = _Spacing(len(steps))
    clock, distances = spacing.clock, spacing.distances
    barrier_delay = listing.model.barrier_delay
    setters = [-1] * BARRIERS
    timings = {step.timing for step in steps}
    # For each file, an instruction that reads it as early as any here does.
    earliest_readers = {
        file: max(timings, key=lambda timing: timing.read_offset[file])
        for file in steps[0].timing.read_offset
    }
    last_jump = 0
    for position, step in enumerate(steps):
        timing, wait = step.timing, barriers.wait[position]
        if wait or step.counted_waits:
            unblocked = clock.now
            clock.wait(wait, step.counted_waits)
            spacing.slack[position] = clock.now - unblocked
            for barrier in wait:
                if setters[barrier] >= 0:
                    spacing.keep_apart(setters[barrier], barrier_delay)
        for earlier, cycles, kind in graph.predecessors[order[position]]:
            if kind is DISTANCE and distances[positions[earlier]] + cycles > distances[-1]:
                spacing.keep_apart(positions[earlier], cycles)
        if timing.variable:
            write, read = barriers.write[position], barriers.read[position]
            clock.set(position, timing, write, read)
            if write is not None:
                setters[write] = position
            if read is not None:
                setters[read] = position

        stall, following = max(timing.least_stall, least), position + 1
        is_followed = not least and following < len(steps) and steps[following].timing.may_follow
        if is_followed and can_pair(timing, steps[following].timing) and listing.runs_into(following):
            stall = 0
        distances.append(distances[-1] + stall)
        clock.now += stall
        if step.leaving and step.leaving is not Leaving.EXIT:
            for earlier in range(last_jump, following):
                if not (writer := steps[earlier]).timing.variable:
                    for file in map(file_of, writer.writes):
                        spacing.keep_apart(
                            earlier, read_distance(writer.timing, earliest_readers[file], file)
                        )
            if max(setters) >= 0:
                spacing.keep_apart(max(setters), barrier_delay)
            if position and distances[-1] - distances[-2] > LONGEST_STALL and distances[-2] == distances[-3]:
                # A nop will go before the jump, which then cannot be second in a pair.
                distances[-2:] = [distance + 1 for distance in distances[-2:]]
            last_jump = following
    return Stalls([after - before for before, after in pairwise(distances)], spacing.slack)
