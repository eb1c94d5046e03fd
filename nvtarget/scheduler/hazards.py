"""Checking control codes, on every path.

This shares no reasoning with the scheduler, so that it is a real check of it. The rules of distance look only
a few instructions ahead, so each is a short search from where the danger starts. `in_flight.py` has the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..findings import Finding
from ..ir import Program
from ..ir.control import BARRIERS
from ..targets.target import Target
from .adapters import listing_of
from .hazard_report import Clash, HazardReport
from .in_flight import check_waits
from .steps import Listing, Step, file_of

if TYPE_CHECKING:
    from ..sass.kernel import Kernel

State = TypeVar("State", bound=Hashable)

_LONGEST_RUN = 8


def find_hazards(program: Program | Kernel, target: Target) -> list[Finding]:
    """Every way in which the control codes could give a wrong result, in the order of the listing."""
    listing = listing_of(program, target)
    report = HazardReport(listing)
    if listing.codes and all(code.bits == listing.model.unscheduled_code for code in listing.codes):
        report.unscheduled()
    else:
        _Checker(listing, report).check()
        check_waits(listing, report)
    return sorted([*listing.unreadable, *report.findings()], key=lambda finding: finding.index or 0)


class _Write(NamedTuple):
    """A fixed write, as seen from further along a path."""

    distance: int
    # Its guard, until the predicate is written.
    guard: int
    # The guard of a variable write of the same register since, with no jump in between; or None.
    shield: int | None = None


def _exclusive(guard: int, step: Step) -> bool:
    return guard != 0 and guard == -step.guard and not step.timing.reads_other_lanes


class _Checker:
    def __init__(self, listing: Listing, report: HazardReport) -> None:
        self._listing, self._report = listing, report
        self._steps, self._codes, self._flow = listing.steps, listing.codes, listing.flow
        model = listing.model
        self._stalls = [
            model.distance(code, step.timing) for code, step in zip(self._codes, self._steps, strict=True)
        ]
        # Two stalls of 0 in a row are a hazard already. A cycle in each long run keeps searches short.
        for position in range(_LONGEST_RUN, len(self._stalls), _LONGEST_RUN):
            if not any(self._stalls[position - _LONGEST_RUN : position]):
                self._stalls[position - 1] = 1
        offsets = [
            offset for timing in {s.timing for s in self._steps} for offset in timing.read_offset.items()
        ]
        self._earliest_read = dict(sorted(offsets, key=lambda offset: offset[1]))
        self._reuse_goes_stale = model.book.ask("reuse_goes_stale").answer
        self._longest_quiet = max([step.timing.quiet_time for step in self._steps], default=0)
        # These searches can meet, and need not go the same way twice.
        self._seen_reuses: set[tuple[int, tuple[int, int, bool]]] = set()
        self._seen_quiet: set[tuple[int, int]] = set()

    def check(self) -> None:
        for position in range(len(self._steps)):
            self._check_code(position)
        if self._longest_quiet:
            self._check_quiet_time(0, None)
        for block, span in enumerate(self._flow.spans):
            for position in span:
                step, code = self._steps[position], self._codes[position]
                if not step.timing.variable:
                    for register in step.writes:
                        self._check_write(block, position, register)
                if code.write_barrier is not None or code.read_barrier is not None:
                    self._check_barriers(block, position)
                if code.reuse and not code.yields and self._reuse_goes_stale:
                    self._check_reuse(block, position)
                if step.timing.starts_quiet_time:
                    self._check_quiet_time(block, position)

    def _search(
        self,
        block: int,
        start: int,
        state: State,
        walk: Callable[[range, State], State | None],
        follows: Callable[[int, int, State], bool] | None = None,
        seen: set[tuple[int, State]] | None = None,
    ) -> None:
        """Take every path from `start`. `walk` carries the state over some steps; None ends the path."""
        spans, paths = self._flow.spans, [(block, start, state)]
        while paths:
            block, start, state = paths.pop()
            if (after := walk(range(start, spans[block].stop), state)) is None:
                continue
            seen = set() if seen is None else seen
            for successor in self._flow.successors[block]:
                if (successor, after) not in seen and (not follows or follows(block, successor, after)):
                    seen.add((successor, after))
                    paths.append((successor, spans[successor].start, after))

    def _check_code(self, position: int) -> None:
        """What is wrong with a code whatever the path: its stall, or its dual issue."""
        timing, code = self._steps[position].timing, self._codes[position]
        if timing.least_stall > 1 and self._stalls[position] < timing.least_stall:
            self._report.short_stall(position)
        elif not code.stall and not code.yields and position + 1 < len(self._steps):
            second = self._steps[position + 1].timing
            if (timing.pair_place, second.pair_place) != (1, 2):
                self._report.wrong_pair(position)
            elif timing.constant_port and second.constant_port:
                self._report.two_constants(position)
            elif not second.may_follow_stall_0:
                self._report.texture_pair(position)

    def _check_write(self, block: int, producer: int, register: int) -> None:
        steps, stalls, file = self._steps, self._stalls, file_of(register)
        own = steps[producer]
        delay, floor = own.timing.result_delay[file], own.timing.least_distance[file]
        horizon = max(floor, delay + max(self._earliest_read[file], 0))
        if stalls[producer] >= horizon:
            return

        def walk(positions: range, write: _Write) -> _Write | None:
            distance, guard, shield = write
            for position in positions:
                step = steps[position]
                if register in step.reads and not _exclusive(guard, step):
                    needed = max(floor, delay + step.timing.read_offset[file])
                    if distance < needed and (shield is None or _exclusive(shield, step)):
                        self._report.too_soon(Clash(producer, position, register), distance, needed)
                if register in step.writes:
                    if distance < (needed := delay - step.timing.overlap[file]) and not _exclusive(
                        guard, step
                    ):
                        self._report.too_soon(Clash(producer, position, register), distance, needed)
                    if step.timing.variable and shield != 0:
                        shield = step.guard
                if guard and abs(guard) in step.writes:
                    guard = 0
                if step.leaving:
                    shield = None
                distance += stalls[position]
                if distance >= horizon:
                    return None
            return _Write(distance, guard, shield)

        guard = 0 if abs(own.guard) in own.writes else own.guard
        self._search(block, producer + 1, _Write(stalls[producer], guard), walk, self._threads_reach)

    def _threads_reach(self, block: int, successor: int, write: _Write) -> bool:
        return not write.guard or write.guard != self._listing.failed_guard(block, successor)

    def _check_barriers(self, block: int, setter: int) -> None:
        code, delay = self._codes[setter], self._listing.model.barrier_delay
        barriers = {code.write_barrier, code.read_barrier}
        if not self._steps[setter].timing.may_set_barrier or BARRIERS in barriers:
            self._report.wrong_barrier(setter)
        if self._stalls[setter] >= delay:
            return

        def walk(positions: range, distance: int) -> int | None:
            for position in positions:
                for barrier in self._codes[position].wait & barriers:
                    self._report.early_wait(setter, position, barrier, distance)
                distance += self._stalls[position]
                if distance >= delay:
                    return None
            return distance

        self._search(block, setter + 1, self._stalls[setter], walk)

    def _check_reuse(self, block: int, flagged: int) -> None:
        def walk(positions: range, cached: tuple[int, int, bool]) -> tuple[int, int, bool] | None:
            slot, register, is_stale = cached
            for position in positions:
                step = self._steps[position]
                if step.slots and step.slots[slot] is not None:
                    if is_stale and step.slots[slot] == register:
                        self._report.stale_reuse(Clash(flagged, position, register), slot)
                    return None
                is_stale = is_stale or register in step.writes
            return slot, register, is_stale

        own = self._steps[flagged]
        for slot, register in enumerate(own.slots):
            if register is not None and self._codes[flagged].reuse >> slot & 1:
                cached = slot, register, register in own.writes
                self._search(block, flagged + 1, cached, walk, seen=self._seen_reuses)

    def _check_quiet_time(self, block: int, opener: int | None) -> None:
        """From the end of a step's stall, or with no opener from the start."""
        spans = self._flow.spans

        def walk(positions: range, elapsed: int) -> int | None:
            for position in positions:
                timing, code = self._steps[position].timing, self._codes[position]
                if elapsed < timing.quiet_time:
                    self._report.not_quiet(opener, position, elapsed)
                elapsed += code.stall
                if (
                    timing.starts_quiet_time
                    or (code.yields and not code.stall)
                    or elapsed >= self._longest_quiet
                ):
                    return None
            return elapsed

        def goes_forward(block: int, successor: int, _: int) -> bool:
            return spans[successor].start >= spans[block].stop

        self._search(block, 0 if opener is None else opener + 1, 0, walk, goes_forward, self._seen_quiet)
