"""Stall counts for steps whose order and barriers are settled."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from ..ir.control import BARRIERS, LONGEST_STALL
from ..vocabulary import Op
from .barriers import Barriers
from .listing import FILES, Listing, Step, is_jump

WAITED_FOR = [[number for number in range(BARRIERS) if mask >> number & 1] for mask in range(1 << BARRIERS)]


class _Clock:
    """The distance of each step from the start. Time spent blocked on a barrier is no part of a distance."""

    def __init__(self) -> None:
        self.distances = [0]
        self.now = 0
        # Stalls that could be longer for free, because a blocked step follows them: [position, cycles].
        self._slack: list[list[int]] = []

    def advance(self, cycles: int) -> None:
        self.distances[-1] += cycles
        self.now += cycles

    def block_until(self, cycle: int) -> None:
        position = len(self.distances) - 1
        room = min(cycle - self.now, LONGEST_STALL - (self.distances[-1] - self.distances[-2]))
        if room > 0:
            self._slack.append([position - 1, room])
        self.now = cycle

    def keep_apart(self, earlier: int, cycles: int) -> None:
        """Put the next step at least this far from an earlier one, using free cycles first."""
        distances, slack = self.distances, self._slack
        missing = distances[earlier] + cycles - distances[-1]
        while missing > 0 and slack and slack[-1][0] >= earlier:
            position, room = slack.pop()
            taken = min(room, missing)
            if taken < room:
                slack.append([position, room - taken])
            distances[position + 1 :] = [distance + taken for distance in distances[position + 1 :]]
            missing -= taken
        if missing > 0:
            self.advance(missing)


def assign_stalls(listing: Listing, steps: Sequence[Step], barriers: Barriers, shortest: int) -> tuple[list[int], int]:
    """The stall after each step, and the cycle count. A stall that comes out too long for a control code needs a nop.

    Every fixed result is ready by the end of a jump, so only the straight path needs following.
    """
    clock = _Clock()
    distances = clock.distances
    writers: dict[int, tuple[int, int]] = {}  # For each register: the position and the delay.
    setters, released = [-1] * BARRIERS, [0] * BARRIERS
    early = {file: max([step.timing.early_read[file] for step in steps], default=0) for file in FILES}
    for position, (insn, timing, reads, _, writes) in enumerate(steps):
        if wait := WAITED_FOR[barriers.wait[position]]:
            if (setter := max([setters[number] for number in wait])) >= 0:
                release = max([released[number] for number in wait])
                if release > clock.now:
                    clock.block_until(release)
                clock.keep_apart(setter, listing.barrier_delay)
        for register in reads:
            if register in writers:
                writer, delay = writers[register]
                delay += timing.early_read[FILES[register % len(FILES)]]
                if distances[writer] + delay > distances[-1]:
                    clock.keep_apart(writer, delay)
        for register in writes:
            file = FILES[register % len(FILES)]
            if register in writers:
                writer, delay = writers[register]
                if distances[writer] + delay - timing.overlap[file] > distances[-1]:
                    clock.keep_apart(writer, delay - timing.overlap[file])
            if not timing.variable:
                writers[register] = position, timing.result_delay[file]
        if timing.variable:
            for number, cycles in (
                (barriers.read[position], timing.read_release),
                (barriers.write[position], timing.write_release),
            ):
                if number is not None:
                    setters[number], released[number] = position, max(released[number], clock.now + cycles)
        distances.append(distances[-1])
        clock.advance(max(timing.least_stall, shortest))
        if is_jump(insn) or insn.op is Op.CALL:
            for register, (writer, delay) in writers.items():
                clock.keep_apart(writer, delay + early[FILES[register % len(FILES)]])
            writers.clear()
            if max(setters) >= 0:
                clock.keep_apart(max(setters), listing.barrier_delay)
    return [after - before for before, after in pairwise(distances)], clock.now
