"""The cycle count: one warp runs once through the listing, top to bottom."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import require_within
from ..ir import Program
from ..targets.distances import Timing
from ..targets.target import Target
from .adapters import listing_of
from .dependences import DISTANCE, dependence_graph
from .steps import Listing, Step

if TYPE_CHECKING:
    from ..sass.kernel import Kernel


class Release(NamedTuple):
    """A barrier counts down in this cycle, as the step at `position` is done with its results or sources."""

    cycle: int
    position: int
    barrier: int
    is_result: bool


class Clock:
    def __init__(self, memory: int | None = None) -> None:
        self.now, self._memory = 0, memory
        self._releases: dict[int, list[Release]] = defaultdict(list)

    def set(self, position: int, timing: Timing, write: int | None, read: int | None) -> None:
        if write is not None:
            cycle = self.now + timing.result_time(self._memory)
            self._releases[write].append(Release(cycle, position, write, True))
        if read is not None:
            self._releases[read].append(Release(self.now + timing.read_release, position, read, False))

    def wait(self, barriers: Iterable[int], counted: Iterable[tuple[int, int]]) -> Release | None:
        """Go on until all the waits are met. Gives the release that took longest, if any took time."""
        last = None
        for barrier, left in (*[(barrier, 0) for barrier in barriers], *counted):
            releases = self._releases[barrier]
            if len(releases) > left:
                releases.sort(reverse=True)
                if releases[left].cycle > self.now:
                    last = releases[left]
                    self.now = last.cycle
                del releases[left:]
        return last


class Run(NamedTuple):
    """When the last stall ends; and for each step that had to wait, the release that it needed."""

    now: int
    blocked: dict[int, Release]


def run(
    steps: Sequence[Step],
    stalls: Sequence[int],
    writes: Sequence[int | None],
    reads: Sequence[int | None],
    waits: Sequence[frozenset[int]],
    memory: int | None = None,
) -> Run:
    clock, blocked = Clock(memory), {}
    for position, step in enumerate(steps):
        has_waits = waits[position] or step.counted_waits
        if has_waits and (release := clock.wait(waits[position], step.counted_waits)):
            blocked[position] = release
        if writes[position] is not None or reads[position] is not None:
            clock.set(position, step.timing, writes[position], reads[position])
        clock.now += stalls[position]
    return Run(clock.now, blocked)


def _run_listing(listing: Listing, memory: int | None) -> tuple[list[int], Run]:
    if memory is not None:
        require_within(memory, 0, 1 << 32, "memory")
    codes = listing.codes
    stalls = [listing.model.counted_stall(code) for code in codes]
    writes, reads = [code.write_barrier for code in codes], [code.read_barrier for code in codes]
    return stalls, run(listing.steps, stalls, writes, reads, [code.wait for code in codes], memory)


def count_cycles(program: Program | Kernel, target: Target, memory: int | None = None) -> int:
    """A yardstick for comparing the schedules of one program or kernel, and no prediction of its run time.

    `memory` is the time of the memory queue, in place of the table's 32 cycles.
    """
    return _run_listing(listing_of(program, target), memory)[1].now


class Issue(NamedTuple):
    """When an instruction issued, after `stalled` cycles of stall count and then `blocked` on barriers."""

    instruction: Any
    cycle: int
    stalled: int
    blocked: int
    # What it was waiting for, and the index of the instruction that it was waiting on.
    reason: str
    cause: int | None
    starts_block: bool


def timeline(listing: Listing) -> list[Issue]:
    """When each instruction issues in the cycle count, and why no sooner."""
    stalls, (_, blocked) = _run_listing(listing, None)
    steps, graph = listing.steps, dependence_graph(listing.steps, ())
    issues: list[Issue] = []

    def why_stalled(position: int) -> tuple[str, int]:
        previous = position - 1
        ready = issues[previous].cycle + steps[previous].timing.least_stall
        reason = (
            "the least stall" if steps[previous].timing.least_stall >= stalls[previous] else "the stall count"
        )
        cause = previous
        # The first of a pair is held up by what the second needs, too.
        for user in range(position, min(position + (1 if stalls[position] else 2), len(steps))):
            for earlier, cycles, kind in graph.predecessors[user]:
                if kind is DISTANCE and earlier < position and issues[earlier].cycle + cycles > ready:
                    shared = {*steps[user].reads, *steps[user].writes}.intersection(steps[earlier].writes)
                    ready, cause = issues[earlier].cycle + cycles, earlier
                    reason = " and ".join(map(listing.register_name, sorted(shared)))
        return reason, cause

    for position, insn in enumerate(listing.instructions):
        stall = stalls[position - 1] if position else 0
        cycle = unblocked = issues[-1].cycle + stall if position else 0
        reason, cause = why_stalled(position) if stall > 1 else ("", None)
        if release := blocked.get(position):
            cycle, cause = release.cycle, release.position
            reason = f"barrier {release.barrier}, the {'result' if release.is_result else 'sources'}"
        starts_block = position in listing.block_starts
        issues.append(Issue(insn, cycle, max(stall - 1, 0), cycle - unblocked, reason, cause, starts_block))
    return issues
