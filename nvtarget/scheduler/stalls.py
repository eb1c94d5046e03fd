"""Stall counts for steps whose order and barriers are settled."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from ..ir.control import BARRIERS, LONGEST_STALL
from ..vocabulary import Op
from .barriers import Barriers
from .dependences import opposed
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


def assign_stalls(
    listing: Listing, steps: Sequence[Step], barriers: Barriers, shortest: int
) -> tuple[list[int], int]:
    """The stall after each step, and the cycle count. A stall that comes out too long for a control code needs a nop.

    Every fixed result is ready by the end of a jump, so only the straight path needs following.
    """
    clock = _Clock()
    distances = clock.distances
    # For each register, its fixed writes that may not be over, and the position of its last write of any kind.
    writers: dict[int, list[tuple[int, int]]] = {}
    last_write: dict[int, int] = {}
    setters, released = [-1] * BARRIERS, [0] * BARRIERS
    early = {file: max([step.timing.early_read[file] for step in steps], default=0) for file in FILES}
    for position, step in enumerate(steps):
        insn, timing = step.insn, step.timing
        if wait := WAITED_FOR[barriers.wait[position]]:
            if (setter := max([setters[number] for number in wait])) >= 0:
                release = max([released[number] for number in wait])
                if release > clock.now:
                    clock.block_until(release)
                clock.keep_apart(setter, listing.barrier_delay)
        for registers, shifts, sign in (
            (step.reads, timing.early_read, 1),
            (step.writes, timing.overlap, -1),
        ):
            for register in registers:
                for writer, delay in writers.get(register, ()):
                    delay += sign * shifts[FILES[register % len(FILES)]]
                    if distances[writer] + delay > distances[-1] and not (
                        opposed(steps[writer], step) and last_write.get(abs(step.guard) - 1, -1) < writer
                    ):
                        clock.keep_apart(writer, delay)
        for register in step.writes:
            last_write[register] = position
            if not timing.variable:
                file = FILES[register % len(FILES)]
                # An unguarded write ends after all that came before it.
                others = (
                    [
                        w
                        for w in writers.get(register, ())
                        if distances[w[0]] + w[1] + early[file] > distances[-1]
                    ]
                    if step.guard
                    else []
                )
                writers[register] = [*others, (position, timing.result_delay[file])]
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
            for register, writes in writers.items():
                for writer, delay in writes:
                    clock.keep_apart(writer, delay + early[FILES[register % len(FILES)]])
            writers.clear()
            if max(setters) >= 0:
                clock.keep_apart(max(setters), listing.barrier_delay)
    return [after - before for before, after in pairwise(distances)], clock.now
