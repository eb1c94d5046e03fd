"""An order that needs few registers: what takes one waits for its user, and the rest goes when it can."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from ..ir import Instruction
from ..scheduler.dependences import Graph, dependence_graph
from ..scheduler.from_ir import step_of
from ..scheduler.steps import register_id
from ..targets.lookup import get_target
from ..vocabulary import DataFile, Op
from .code import NOP, Code, Kind, Node
from .ranges import live_ranges
from .webs import live_in

# Chips without control codes have no timing table, and the rules of order are the same on all.
_ANY_MAXWELL = "gm107"
_MOV = Instruction(Op.MOV)


def reorder_frugally(code: Code) -> None:
    ranges = live_ranges(code, live_in(code))
    # A step is an instruction together with the copies to and from its operands.
    blocks = [[list(run) for _, run in groupby(nodes, lambda node: id(node.origin))] for nodes in code.blocks]
    steps = [step for block in blocks for step in block]
    starts = list(accumulate(map(len, blocks), initial=0))
    ends = list(accumulate(2 * len(step) for step in steps))

    def outlives(variable: int, step: int) -> bool:
        intervals = ranges[variable]
        index = bisect_right(intervals, (ends[step],)) - 1
        return (
            index >= 0
            and intervals[index][1] >= ends[step]
            and intervals[index][:2] != (ends[step] - 1, ends[step])
        )

    graph, order, files = _graph(code, steps, starts), [], [variable.file for variable in code.variables]
    for region in graph.regions:
        walk = _Walk(graph, region)
        for step in region:
            written = {
                variable for node in steps[step] for variable in node.writes if variable not in node.kept
            }
            read = {variable for node in steps[step] for variable in node.reads} - written
            walk.add(
                step,
                takes=sum(files[v] is DataFile.GPR and outlives(v, step) for v in written),
                may_free=[v for v in read if files[v] is DataFile.GPR and not outlives(v, region[-1])],
                # There are too few of these to let their lives overlap in new ways.
                stays=any(files[v] in (DataFile.FLAGS, DataFile.ADDRESS) for v in read | written),
            )
        order += walk.run()
    for nodes, (start, stop) in zip(code.blocks, pairwise(starts), strict=True):
        nodes[:] = [node for step in order[start:stop] for node in steps[step]]


def _graph(code: Code, steps: Sequence[list[Node]], starts: Sequence[int]) -> Graph:
    """The dependences between values. All values of one `$` register are the same to it."""
    names = [
        register_id(index if number is None else len(code.variables) + number, file)
        for index, (file, number, _) in enumerate(code.variables)
    ]
    target, found = get_target(_ANY_MAXWELL), []
    for nodes in steps:
        insn = next((node.insn for node in nodes if node.kind is Kind.INSTRUCTION), _MOV)
        if any(node.kind is Kind.MARK and node.reads for node in nodes):
            insn = NOP  # The end of the program is a fence.
        writes = tuple([names[variable] for node in nodes for variable in node.writes])
        reads = tuple([names[variable] for node in nodes for variable in node.reads])
        found.append(step_of(insn, target, reads, reads, writes))
    return dependence_graph(found, starts)


class _Walk:
    """The order of one region."""

    def __init__(self, graph: Graph, region: range) -> None:
        self._graph, self._region = graph, region
        self._takes: dict[int, int] = {}
        self._may_free: dict[int, list[int]] = {}
        self._staying: set[int] = set()
        # Of the steps that have not issued: what each waits for, and which read each variable.
        self._blockers: dict[int, set[int]] = {}
        self._readers: defaultdict[int, set[int]] = defaultdict(set)
        self._order: list[int] = []

    def add(self, step: int, takes: int, may_free: list[int], stays: bool) -> None:
        self._takes[step], self._may_free[step] = takes, may_free
        self._blockers[step] = {
            other for other, _, _ in self._graph.predecessors[step] if other in self._region
        }
        for variable in may_free:
            self._readers[variable].add(step)
        if stays:
            self._staying.add(step)

    def run(self) -> list[int]:
        for step in self._region:
            if step in self._staying or self._costs_nothing(step):
                self._demand(step)
        for step in self._region:
            self._demand(step)
        return self._order

    def _costs_nothing(self, step: int) -> bool:
        return self._takes[step] <= sum(
            len(self._readers[variable]) == 1 for variable in self._may_free[step]
        )

    def _demand(self, step: int) -> None:
        """Issue a step, after all that it waits for."""
        stack = [step]
        while stack:
            if blockers := self._blockers.get(stack[-1]):
                stack += sorted(blockers, reverse=True)
            elif (ready := stack.pop()) in self._blockers:
                self._issue(ready)

    def _issue(self, first: int) -> None:
        """Issue a step, and then each that this leaves ready and free of cost."""
        candidates = [first]
        while candidates:
            step = candidates.pop()
            if self._blockers.get(step, True):
                continue
            if step != first and (step in self._staying or not self._costs_nothing(step)):
                continue
            del self._blockers[step]
            self._order.append(step)
            for readers in (self._readers[variable] for variable in self._may_free[step]):
                readers.remove(step)
                if len(readers) == 1:
                    candidates += readers
            for later, _, _ in self._graph.successors[step]:
                if later in self._blockers:
                    self._blockers[later].discard(step)
                    candidates.append(later)
