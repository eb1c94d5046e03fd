"""The paths through machine code, where SYNC, BRK, CONT and RET find their targets on a stack.

One thread is followed with its stack, and a block gets a copy in the graph for each stack that reaches it.
So a RET goes back to its own call, and to no other. Nested calls can make that exponential. Past a budget,
further stacks that reach a block share one copy, which adds paths that no thread takes and loses none.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.cfg import ControlFlow

# The budget, in instructions: so many for each of the kernel's own, and a number besides.
_COPIES, _SPARE = 3, 10_000
# How far down the stack to look for an entry that is pushed again.
_DEEPEST_SEARCH = 16


class Entry(NamedTuple):
    """The kinds of pop that stop at it, such as "sync", and the position that they go to."""

    kinds: tuple[str, ...]
    target: int


class Block(NamedTuple):
    """Some steps, what they push, and where the last of them goes."""

    span: range
    pushes: Sequence[Entry] = ()
    falls_through: bool = True
    jumps: Sequence[int] = ()
    # What a jump pushes, if it is a call.
    call: Entry | None = None
    pop: str | None = None


class _Stack:
    """An entry on top of the stack `below`. With no entry: any of `alternatives`, or the empty stack."""

    def __init__(self, entry: Entry | None = None, below: _Stack | None = None) -> None:
        self.entry, self.below = entry, below
        self.alternatives: dict[_Stack, None] = {}
        # Where each kind of pop stops: at an entry of that kind, or else at `bottom`.
        self.nearest: dict[str, _Stack] = (
            below.nearest | dict.fromkeys(entry.kinds, self) if entry and below else {}
        )
        self.bottom: _Stack = below.bottom if below else self
        # For each kind of pop that searches the alternatives, an empty block that leads to all that it finds.
        self.forks: dict[str, int] = {}

    def holds(self, entry: Entry) -> bool:
        stack = self.nearest.get(entry.kinds[0])
        for _ in range(_DEEPEST_SEARCH):
            if not (stack and stack.below) or stack.entry == entry:
                break
            stack = stack.below.nearest.get(entry.kinds[0])
        return stack is not None and stack.entry == entry


class Paths:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = {block.span.start: block for block in blocks}
        self._budget = _SPARE + _COPIES * sum(len(block.span) for block in blocks)
        self._empty = _Stack()
        self._pushed: dict[tuple[Entry, _Stack], _Stack] = {}
        self._shared: dict[int, _Stack] = {}
        self._copies: dict[int, dict[_Stack, int]] = {}
        self._spans: list[range] = []
        self._successors: list[list[int]] = []
        self._unvisited: list[tuple[int, _Stack]] = []
        self._unpopped: list[tuple[int, _Stack, str]] = []
        self._fall_throughs: dict[int, int] = {}
        self._matched: list[int] = []
        self._unmatched: list[int] = []
        for start in self._blocks:
            if start not in self._copies:  # Code that nothing reaches starts a function of its own.
                self._enter(start, self._empty)
            while self._unvisited or self._unpopped:
                if self._unvisited:
                    self._visit(*self._unvisited.pop())
                else:
                    self._pop(*self._unpopped.pop())

        self.flow = ControlFlow(self._spans, self._successors)
        # The successor of a copy that only falling through leads to.
        self.untaken = {
            copy: to for copy, to in self._fall_throughs.items() if self._successors[copy].count(to) == 1
        }
        # The positions of the pops that can find an entry of their kind, and of those that can find none.
        self.matched, self.unmatched = self._pops_behind(self._matched), self._pops_behind(self._unmatched)

    def _new_copy(self, span: range) -> int:
        self._spans.append(span)
        self._successors.append([])
        return len(self._spans) - 1

    def _enter(self, start: int, stack: _Stack) -> list[int]:
        """The copy of the block at `start` for a stack; or none, past the end of the code."""
        if start not in self._blocks:
            return []
        copies = self._copies.setdefault(start, {})
        if stack not in copies and copies and self._budget < 0:
            stack = self._share(start, stack)
        if stack not in copies:
            block = self._blocks[start]
            self._budget -= len(block.span) + len(block.jumps)
            copies[stack] = self._new_copy(block.span)
            self._unvisited.append((copies[stack], stack))
        return [copies[stack]]

    def _share(self, start: int, stack: _Stack) -> _Stack:
        shared = self._shared.setdefault(start, _Stack())
        if stack is not shared and stack not in shared.alternatives:
            shared.alternatives[stack] = None
            self._unpopped += [(fork, stack, kind) for kind, fork in shared.forks.items()]
        return shared

    def _push(self, entry: Entry | None, stack: _Stack) -> _Stack:
        if entry is None or stack.holds(entry):
            return stack
        return self._pushed.setdefault((entry, stack), _Stack(entry, stack))

    def _visit(self, copy: int, stack: _Stack) -> None:
        block, successors = self._blocks[self._spans[copy].start], self._successors[copy]
        for entry in block.pushes:
            stack = self._push(entry, stack)
        for target in block.jumps:
            successors += self._enter(target, self._push(block.call, stack))
        if block.pop:
            self._unpopped.append((copy, stack, block.pop))
        if block.falls_through and (following := self._enter(block.span.stop, stack)):
            successors += following
            self._fall_throughs[copy] = following[0]

    def _pop(self, copy: int, stack: _Stack, kind: str) -> None:
        found = stack.nearest.get(kind, stack.bottom)
        if found.entry and found.below:
            self._matched.append(copy)
            self._successors[copy] += self._enter(found.entry.target, found.below)
        elif found is self._empty:
            self._unmatched.append(copy)
        else:
            if kind not in found.forks:
                found.forks[kind] = self._new_copy(range(0))
                self._unpopped += [(found.forks[kind], other, kind) for other in found.alternatives]
            self._successors[copy].append(found.forks[kind])

    def _pops_behind(self, copies: list[int]) -> set[int]:
        """The last position of each copy, and of those that lead to it if it is a fork."""
        seen = set(copies)
        copies = list(seen)
        for copy in copies:
            if not self._spans[copy]:
                new = [other for other in self.flow.predecessors[copy] if other not in seen]
                copies += new
                seen.update(new)
        return {self._spans[copy][-1] for copy in copies if self._spans[copy]}
