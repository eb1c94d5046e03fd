"""List scheduling: an order for the steps of each region, as if barriers were unlimited."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush

from .dependences import Dependence, Graph


def issue_times(graph: Graph, order: Sequence[int]) -> list[int]:
    """The earliest cycle of each step, by its index, if they issue in this order."""
    times, now = [0] * len(order), 0
    for step in order:
        for earlier, cycles, _ in graph.predecessors[step]:
            if times[earlier] + cycles > now:
                now = times[earlier] + cycles
        times[step] = now
        now += graph.least_stalls[step]
    return times


def best_order(graph: Graph) -> list[int]:
    """Schedule forwards by critical path, then backwards and forwards again by the times of the last pass.

    Packing towards the end shows how late each step can be, which a critical path cannot once steps
    compete for the one issue slot in each cycle.
    """
    predecessors, successors, regions, stalls = graph
    urgency = [0] * len(stalls)
    for step in reversed(range(len(stalls))):
        urgency[step] = max(
            [urgency[later] + (cycles or 1) for later, cycles, _ in successors[step]], default=0
        )
    order, times = _pack(regions, predecessors, successors, stalls, urgency, 1)
    _, from_end = _pack(regions[::-1], successors, predecessors, stalls, times, -1)
    new_order, new_times = _pack(regions, predecessors, successors, stalls, from_end, 1)
    return new_order if new_times[new_order[-1]] <= times[order[-1]] else order


def _pack(
    regions: Sequence[range],
    before: Sequence[list[Dependence]],
    after: Sequence[list[Dependence]],
    stalls: Sequence[int],
    urgency: Sequence[int],
    direction: int,
) -> tuple[list[int], list[int]]:
    """Each cycle, issue the most urgent step that is ready. Gives the order, and each step's time."""
    blockers = [len(dependences) for dependences in before]
    times = [0] * len(stalls)
    order, now = [], 0
    for region in regions:
        waiting = sorted([(times[step], step) for step in region if not blockers[step]])
        ready: list[tuple[int, int]] = []
        while waiting or ready:
            if not ready and waiting[0][0] > now:
                now = waiting[0][0]
            while waiting and waiting[0][0] <= now:
                step = heappop(waiting)[1]
                heappush(ready, (-urgency[step], step * direction))
            step = heappop(ready)[1] * direction
            order.append(step)
            if direction < 0:  # Seen from the end, a step's stall comes before it.
                now += stalls[step] - 1
            times[step] = now
            for later, cycles, _ in after[step]:
                if now + cycles > times[later]:
                    times[later] = now + cycles
                blockers[later] -= 1
                if not blockers[later] and later in region:
                    heappush(waiting, (times[later], later))
            now += 1 if direction < 0 else stalls[step]
    return order, times
