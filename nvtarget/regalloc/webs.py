"""Values: each variable is split into webs of the writes and reads that can reach each other."""

from __future__ import annotations

from collections.abc import Sequence

from ..analysis.cfg import ControlFlow, fixpoint
from ..analysis.liveness import flow_backwards
from .code import NOP, Code, Kind, Node


def live_in(code: Code) -> list[set[int]]:
    """The variables that are live into each block, but for virtual ones whose writes all come later.

    Each guarded first write would otherwise make its variable live all the way from the entry.
    """
    exposed, killed = [], []
    first_written = [len(code.blocks) if number is None else -1 for _, number, _ in code.variables]
    for block, nodes in enumerate(code.blocks):
        reads: set[int] = set()
        writes: set[int] = set()
        for node in reversed(nodes):
            for variable in node.writes:
                if block < first_written[variable]:
                    first_written[variable] = block
                if variable not in node.kept:
                    reads.discard(variable)
                    writes.add(variable)
            reads.update(node.reads)
        exposed.append(reads - code.undefined)
        killed.append(writes)
    latest = _latest_ancestors(code.flow)
    return flow_backwards(
        code.flow, exposed, killed, lambda block, live: {v for v in live if first_written[v] <= latest[block]}
    )


def _latest_ancestors(flow: ControlFlow) -> list[int]:
    """For each block, the last one in the listing that can lead to it, or -1."""
    latest = [-1] * len(flow.spans)
    for ancestor in reversed(range(len(latest))):
        stack = list(flow.successors[ancestor])
        while stack:
            if latest[block := stack.pop()] < 0:
                latest[block] = ancestor
                stack += flow.successors[block]
    return latest


def flow_forwards(
    flow: ControlFlow, held: list[set[int]], changes: Sequence[dict[int, bool]], wanted: Sequence[set[int]]
) -> None:
    """Add to `held` what reaches each block and is wanted there. `changes` has what each adds or removes."""

    def visit(block: int) -> list[int]:
        change, grown = changes[block], []
        passed = held[block].difference(change) | {variable for variable in change if change[variable]}
        for successor in flow.successors[block]:
            if not (arriving := passed & wanted[successor]) <= held[successor]:
                held[successor] |= arriving
                grown.append(successor)
        return grown

    fixpoint(len(held), visit)


def inputs(code: Code) -> list[set[int]]:
    """For each block at which the code can be entered, the `$` registers that it reads before a write."""
    given = {index for index, variable in enumerate(code.variables) if variable.number is not None}
    if not given:
        return [set() for _ in code.blocks]
    return [
        set() if block and code.flow.predecessors[block] else live & given
        for block, live in enumerate(live_in(code))
    ]


def split_into_webs(code: Code, defined: list[set[int]]) -> set[int]:
    """Give each web a variable of its own. `defined` is the `inputs`; gives the webs of those.

    Afterwards a value is written on every path to its reads, if only by a mark, or else it is in
    `code.undefined`. So plain liveness is exact, and nothing is live before a write can reach it.
    """
    entering = [set(variables) for variables in defined]
    changes = [
        {variable: node.kind is not Kind.FORGET for node in nodes for variable in node.writes}
        for nodes in (code.blocks if any(code.flow.successors) else ())
    ]
    if changes:
        flow_forwards(code.flow, defined, changes, live_in(code))
    webs = _Webs(code)
    at_top: dict[int, dict[int, int]] = {}
    for block, nodes in enumerate(code.blocks):
        if block not in at_top:
            at_top[block] = {variable: webs.new(variable) for variable in defined[block]}
        current = at_top[block].copy()
        nodes[:] = [node for node in nodes if webs.rename(node, current)]
        for successor in code.flow.successors[block]:
            if missing := sorted(defined[successor].difference(current)):
                current.update({variable: webs.new(variable) for variable in missing})
                nodes.append(Node(Kind.MARK, NOP, NOP, [], [current[variable] for variable in missing]))
            if successor not in at_top:
                at_top[successor] = {variable: current[variable] for variable in defined[successor]}
            for variable, web in at_top[successor].items():
                if web != current[variable]:
                    webs.join(web, current[variable])
    roots = webs.finish()
    return {roots[at_top[block][variable]] for block, given in enumerate(entering) for variable in given}


class _Webs:
    """A union-find of webs."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._variables: list[int] = []
        self._parents: list[int] = []

    def new(self, variable: int) -> int:
        self._variables.append(variable)
        self._parents.append(web := len(self._parents))
        return web

    def join(self, first: int, second: int) -> None:
        first, second = sorted([self._find(first), self._find(second)])
        self._parents[second] = first

    def _find(self, web: int) -> int:
        parents = self._parents
        while parents[web] != web:
            parents[web] = parents[parents[web]]
            web = parents[web]
        return web

    def rename(self, node: Node, current: dict[int, int]) -> bool:
        """Put webs in place of a node's variables. Gives whether the node is still needed."""
        if node.kind is Kind.FORGET or (node.kind is Kind.COPY and node.reads[0] not in current):
            for variable in node.writes:
                if variable not in node.kept:
                    current.pop(variable, None)
            return False
        try:
            node.reads[:] = [current[variable] for variable in node.reads]
        except KeyError:
            undefined = {variable: self.new(variable) for variable in node.reads if variable not in current}
            self._code.undefined.update(undefined.values())
            node.reads[:] = [undefined[read] if read in undefined else current[read] for read in node.reads]
        kept = node.kept and [variable for variable in node.kept if variable in current]
        for index, variable in enumerate(node.writes):
            if variable not in kept:
                current[variable] = self.new(variable)
            node.writes[index] = current[variable]
        node.kept = kept and [current[variable] for variable in kept]
        return True

    def finish(self) -> list[int]:
        """Put the root of each web in its place. Gives the roots."""
        code, roots = self._code, self._parents
        for web, parent in enumerate(roots):
            roots[web] = roots[parent]
        code.variables = [code.variables[variable] for variable in self._variables]
        for nodes in code.blocks[: len(code.blocks) if any(code.flow.successors) else 0]:
            for node in nodes:
                node.reads[:] = [roots[web] for web in node.reads]
                node.writes[:] = [roots[web] for web in node.writes]
                node.kept = node.kept and [roots[web] for web in node.kept]
        return roots
