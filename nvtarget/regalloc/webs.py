"""Values: each variable is split into webs of the writes and reads that can reach each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..analysis.cfg import ControlFlow
from ..analysis.liveness import spread
from .code import NOP, Code, Kind, Node, Variable


def live_in(code: Code) -> list[set[int]]:
    """The variables that are live into each block, but for virtual ones whose writes all come later.

    Each guarded first write would otherwise make its variable live all the way from the entry.
    """
    exposed, killed = [set[int]() for _ in code.blocks], [set[int]() for _ in code.blocks]
    first_written = [len(code.blocks) if number is None else -1 for _, number, _ in code.variables]
    for block, nodes in enumerate(code.blocks):
        for node in reversed(nodes):
            for variable in node.writes:
                first_written[variable] = min(first_written[variable], block)
                if variable not in node.kept:
                    exposed[block].discard(variable)
                    killed[block].add(variable)
            exposed[block].update(node.reads)
    latest = _latest_ancestors(code.flow)

    def written(block: int, variables: set[int]) -> set[int]:
        return {variable for variable in variables if first_written[variable] <= latest[block]}

    live = [written(block, reads - code.undefined) for block, reads in enumerate(exposed)]

    def crossing(block: int, earlier: int) -> set[int]:
        return written(earlier, live[block] - killed[earlier] - live[earlier])

    spread(live, code.flow.predecessors, crossing, backwards=True)
    return live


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


def carry_forwards(
    code: Code, held: list[set[int]], wanted: Sequence[set[int]], ends: Callable[[Node], bool]
) -> Callable[[int], set[int]]:
    """Add to `held` the wanted variables that a write brings to each block, unless a node `ends` them first.

    Gives a function for those that are held at the bottom of a block.
    """
    gained, lost = [set[int]() for _ in held], [set[int]() for _ in held]
    for block, nodes in enumerate(code.blocks):
        for node in nodes:
            if not ends(node):
                gained[block].update(node.writes)
            elif not node.kept:
                gained[block].difference_update(node.writes)
                lost[block].update(node.writes)

    def at_bottom(block: int) -> set[int]:
        return held[block] - lost[block] | gained[block]

    spread(held, code.flow.successors, lambda block, to: at_bottom(block) & wanted[to])
    return at_bottom


def inputs(code: Code) -> list[set[int]]:
    """For each block at which the code can be entered, the `$` registers that it reads before a write."""
    pinned, sources = code.pinned(), code.flow.predecessors
    live = live_in(code) if pinned else [pinned] * len(code.blocks)
    return [set() if block and sources[block] else live[block] & pinned for block in range(len(live))]


def split_into_webs(code: Code, given: list[set[int]]) -> set[int]:
    """Give each web a variable of its own. `given` is the `inputs`; gives the webs of those.

    Afterwards a value is written on every path to its reads, if only by a mark, or else it is in
    `code.undefined`. So plain liveness is exact, and nothing is live before a write can reach it.
    """
    defined, webs = list(map(set, given)), _Webs(code)
    if has_edges := any(code.flow.successors):
        carry_forwards(code, defined, live_in(code), lambda node: node.kind is Kind.FORGET)
    at_top: dict[int, dict[int, int]] = {}
    for block, nodes in enumerate(code.blocks):
        if block not in at_top:
            at_top[block] = {variable: webs.new(variable) for variable in defined[block]}
        current = at_top[block].copy()
        nodes[:] = [node for node in nodes if webs.rename(node, current)]
        for successor in code.flow.successors[block]:
            if missing := {old: webs.new(old) for old in sorted(defined[successor].difference(current))}:
                current.update(missing)
                nodes.append(Node(Kind.MARK, NOP, NOP, [], list(missing.values())))
            arriving = {variable: current[variable] for variable in defined[successor]}
            for variable, web in at_top.setdefault(successor, arriving).items():
                if web != arriving[variable]:
                    webs.join(web, arriving[variable])
    roots = list(map(webs.find, range(len(webs.variables))))
    for node in code.nodes() if has_edges else ():
        node.substitute(roots.__getitem__)
    code.variables = webs.variables
    return {roots[at_top[block][variable]] for block, variables in enumerate(given) for variable in variables}


class _Webs:
    """A union-find of webs."""

    def __init__(self, code: Code) -> None:
        self._code, self._parents, self.variables = code, list[int](), list[Variable]()

    def new(self, variable: int) -> int:
        self.variables.append(self._code.variables[variable])
        self._parents.append(web := len(self._parents))
        return web

    def join(self, first: int, second: int) -> None:
        first, second = sorted([self.find(first), self.find(second)])
        self._parents[second] = first

    def find(self, web: int) -> int:
        parents = self._parents
        while parents[web] != web:
            parents[web] = parents[parents[web]]
            web = parents[web]
        return web

    def rename(self, node: Node, current: dict[int, int]) -> bool:
        """Put webs in place of a node's variables. Gives whether the node is still needed."""
        if node.kind is Kind.FORGET or (node.kind is Kind.COPY and node.reads[0] not in current):
            for variable in set(node.writes).difference(node.kept):
                current.pop(variable, None)
            return False
        undefined = {read: self.new(read) for read in node.reads if read not in current}
        self._code.undefined.update(undefined.values())
        node.reads[:] = [current[read] if read in current else undefined[read] for read in node.reads]
        kept = {variable: current[variable] for variable in node.kept if variable in current}
        for index, old in enumerate(node.writes):
            node.writes[index] = current[old] = kept[old] if old in kept else self.new(old)
        node.kept = tuple(kept.values())
        return True
