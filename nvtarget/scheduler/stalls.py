"""Stall counts for steps whose order and barriers are settled."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from ..ir.control import BARRIERS
from .barriers import Barriers
from .dependences import opposed
from .listing import FILES, LEAVING, Listing, Step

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
        if cycle > self.now:
            self._slack.append([len(self.distances) - 2, cycle - self.now])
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


class _FixedWrites:
    """The results of fixed latency that may not be ready yet."""

    def __init__(self, steps: Sequence[Step], clock: _Clock) -> None:
        self._steps, self._clock = steps, clock
        # For each register: the position of each such write, and its delay.
        self._pending: dict[int, list[tuple[int, int]]] = {}
        self._last_write: dict[int, int] = {}
        kinds = {id(step.timing): step.timing for step in steps}.values()
        self._earliest_read = [max(timing.early_read[file] for timing in kinds) for file in FILES]

    def wait_for(self, step: Step) -> None:
        distances, timing = self._clock.distances, step.timing
        for registers, shifts, sign in (
            (step.reads, timing.early_read, 1),
            (step.writes, timing.overlap, -1),
        ):
            for register in registers:
                for writer, delay in self._pending.get(register, ()):
                    delay += sign * shifts[FILES[register % len(FILES)]]
                    if distances[writer] + delay > distances[-1] and not self._is_hidden(writer, step):
                        self._clock.keep_apart(writer, delay)

    def _is_hidden(self, writer: int, step: Step) -> bool:
        return opposed(self._steps[writer], step) and self._last_write.get(abs(step.guard) - 1, -1) < writer

    def add(self, position: int, step: Step) -> None:
        for register in step.writes:
            self._last_write[register] = position
            if not step.timing.variable:
                # An unguarded write ends after all that came before it.
                others = self._unfinished(register) if step.guard else []
                delay = step.timing.result_delay[FILES[register % len(FILES)]]
                self._pending[register] = [*others, (position, delay)]

    def drain(self) -> None:
        for register in self._pending:
            for writer, delay in self._unfinished(register):
                self._clock.keep_apart(writer, delay + self._earliest_read[register % len(FILES)])
        self._pending.clear()

    def _unfinished(self, register: int) -> list[tuple[int, int]]:
        distances = self._clock.distances
        horizon = distances[-1] - self._earliest_read[register % len(FILES)]
        return [
            write for write in self._pending.get(register, ()) if distances[write[0]] + write[1] > horizon
        ]


def assign_stalls(
    listing: Listing, steps: Sequence[Step], barriers: Barriers, shortest: int
) -> tuple[list[int], int]:
    """The stall after each step, which may be too long for one control code, and the cycle count.

    Every fixed result is ready by the end of a jump, so only the straight path needs following.
    """
    clock = _Clock()
    fixed = _FixedWrites(steps, clock)
    setters, released = [-1] * BARRIERS, [0] * BARRIERS
    for position, step in enumerate(steps):
        timing = step.timing
        for number in WAITED_FOR[barriers.wait[position]]:
            clock.block_until(released[number])
        for number in WAITED_FOR[barriers.wait[position]]:
            if setters[number] >= 0:
                clock.keep_apart(setters[number], listing.barrier_delay)
        fixed.wait_for(step)
        fixed.add(position, step)
        if timing.variable:
            for barrier, cycles in (
                (barriers.read[position], timing.read_release),
                (barriers.write[position], timing.write_release),
            ):
                if barrier is not None:
                    setters[barrier], released[barrier] = position, max(released[barrier], clock.now + cycles)
        clock.distances.append(clock.distances[-1])
        clock.advance(max(timing.least_stall, shortest))
        if step.insn.op in LEAVING:
            fixed.drain()
            if max(setters) >= 0:
                clock.keep_apart(max(setters), listing.barrier_delay)
    return [after - before for before, after in pairwise(clock.distances)], clock.now
