"""A lower bound on the cycles of any hazard-free schedule of the game shaders, over Mesa's cycles.

No instruction can issue before its ancestors in the dependence graph have, one in each cycle, each no
sooner than its own bound (the method of Langevin and Cerny). Barriers are taken to be unlimited.
"""

import sys
from heapq import heappop, heappush
from statistics import geometric_mean

from nvtarget.scheduler.listing import Listing
from workload import CHIP, REAL, rows

from nvtarget import count_cycles, get_target, parse_program, schedule
from nvtarget.scheduler.dependences import dependence_graph

WINDOW = 400  # Leaving out distant ancestors only weakens the bound.


def least_cycles(program, target):
    listing = Listing(program, target)
    graph = dependence_graph(listing, listing.paths())
    stalls, before, end = graph.least_stalls, {}, None
    for region in graph.regions:  # Its nodes are its steps and then, as a string, its end.
        for step in region:
            before[step] = [
                (other, max(cycles, stalls[other])) for other, cycles, _ in graph.predecessors[step]
            ]
            before[step] += [(end, 0)] if end else []
        before[end := f"end {region.stop}"] = [(step, stalls[step]) for step in region]

    nodes, earliest = list(before), {}
    for place, node in enumerate(nodes):
        ahead = {node: 0}
        for ancestor in reversed(nodes[max(0, place - WINDOW) : place + 1]):
            for other, cycles in before[ancestor] if ancestor in ahead else ():
                ahead[other] = max(ahead.get(other, 0), ahead[ancestor] + cycles)
        del ahead[node]
        by_path = [earliest[ancestor] + cycles for ancestor, cycles in ahead.items()]
        jobs = [
            (earliest[ancestor], cycles) for ancestor, cycles in ahead.items() if isinstance(ancestor, int)
        ]
        earliest[node] = max([*by_path, one_at_a_time(jobs)])
    return earliest[end]


def one_at_a_time(jobs):
    """The best finish for jobs of one cycle, each with a release and a tail: longest tail first."""
    waiting, ready, now, finish = sorted(jobs, reverse=True), [], 0, 0
    while waiting or ready:
        now = now if ready else max(now, waiting[-1][0])
        while waiting and waiting[-1][0] <= now:
            heappush(ready, -waiting.pop()[1])
        finish, now = max(finish, now - heappop(ready)), now + 1
    return finish


if __name__ == "__main__":
    if not REAL:
        sys.exit("this needs the game shaders of the reference data")
    target, results = get_target(CHIP), []
    for row in rows("programs-maxwell"):
        if row["name"].startswith("shader-db/"):
            program = parse_program(row["final"])
            results.append(
                (
                    least_cycles(program, target),
                    count_cycles(schedule(program, target), target),
                    row["cycles"],
                )
            )
    print(f"lower bound {geometric_mean(bound / mesa for bound, _, mesa in results):.5f}")
    print(f"schedule    {geometric_mean(ours / mesa for _, ours, mesa in results):.5f}")
    print(f"{sum(bound == ours for bound, ours, _ in results)} of {len(results)} schedules meet their bound")
