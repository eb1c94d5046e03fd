"""A program as the scheduler and the hazard checker both see it: a flat list of steps, and its paths."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from ..errors import NvtargetError, require
from ..ir import ControlCode, Instruction, Program, Register
from ..ir.operands import REGISTER_FILES, register_id
from ..ir.walk import Place, uses
from ..rules.rulebook import Rulebook
from ..targets.distances import Timing, timing
from ..targets.maxwell import with_control_codes
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, Modifier, Op

_JUMPS = frozenset([Op.BRA, Op.BREAK, Op.CONT, Op.JOIN, Op.RET, Op.EXIT])
# After these, the next instruction to run may not be the next in the listing.
LEAVING = _JUMPS | {Op.CALL}

# Steps have registers as the integers of `register_id`.
FILES = REGISTER_FILES


def register_name(register: int) -> str:
    return str(Register(register // len(FILES), FILES[register % len(FILES)]))


@lru_cache(1 << 12)
def _register_ids(book: Rulebook, first: int, file: DataFile, count: int) -> tuple[int, ...]:
    numbers = [n for n in range(first, first + count) if not book.is_constant(Register(n, file))]
    return tuple(register_id(number, file) for number in numbers)


class Step(NamedTuple):
    """`sources` is `reads` without the guard. Registers that always read the same are left out."""

    insn: Instruction
    timing: Timing
    reads: tuple[int, ...]
    sources: tuple[int, ...]
    writes: tuple[int, ...]
    # 1 + the guarding predicate, negative if it is inverted; 0 if no predicate guards the step.
    guard: int


class Path(NamedTuple):
    """Steps `start` to `stop`, which run straight through, and the paths that can come next."""

    start: int
    stop: int
    successors: list[int]


class Listing:
    def __init__(self, program: Program, target: Target) -> None:
        require(program, Program, "program")
        target = with_control_codes(target)
        self.program, self._book = program, rulebook(target)
        self.barrier_delay: int = self._book.ask("barrier_delay").answer
        self._long_stall: int = self._book.ask("long_stall").answer
        self._long_stall_without_yield: int = self._book.ask("long_stall_without_yield").answer
        self._last_register: int = self._book.ask("last_register", file=DataFile.GPR).answer or 0
        self.steps = [self._step(insn, timing(self._book, insn)) for insn in program.instructions]

    def _step(self, insn: Instruction, timing: Timing) -> Step:
        sources = self._ids([u.register for u in uses(insn) if u.place in (Place.SOURCE, Place.INDEX)], insn)
        writes = self._ids([r for r in insn.results if type(r) is Register], insn)
        if not insn.guard:
            return Step(insn, timing, sources, sources, writes, 0)
        tested = self._ids([insn.guard], insn)
        is_predicate = len(tested) == 1 and insn.guard.file is DataFile.PREDICATE and not insn.guard_condition
        guard = (1 + tested[0]) * (-1 if insn.guard.modifiers else 1) if is_predicate else 0
        return Step(insn, timing, sources + tested, sources, writes, guard)

    def _ids(self, registers: Iterable[Register], insn: Instruction) -> tuple[int, ...]:
        ids: tuple[int, ...] = ()
        for register in registers:
            if register.virtual:
                message = f"{register} is a virtual register: control codes need allocated ones"
                raise NvtargetError(message, insn.location)
            if register.number > self._last_register:
                raise NvtargetError(f"{register.with_modifiers(Modifier(0))} does not exist", insn.location)
            ids += _register_ids(self._book, register.number, register.file, register.count)
        return ids

    def codes(self) -> list[ControlCode]:
        """The codes that the program has: one for each instruction, or none at all."""
        codes = [step.insn.control for step in self.steps if step.insn.control]
        if 0 < len(codes) < len(self.steps):
            bare = next(step.insn for step in self.steps if not step.insn.control)
            message = f"`{bare}` has no control code, but others do: give every instruction one, or none"
            raise NvtargetError(message, bare.location)
        return codes

    def required_codes(self) -> list[ControlCode]:
        codes = self.codes()
        if self.steps and not codes:
            raise NvtargetError(
                "the program has no control codes: schedule it first", self.steps[0].insn.location
            )
        return codes

    def counted_stall(self, code: ControlCode) -> int:
        if code.yields or code.stall < self._long_stall:
            return code.stall
        return min(code.stall, self._long_stall_without_yield)

    def callee_waits(self, call: Instruction) -> bool:
        """Whether every thread that meets this call waits for all barriers inside it."""
        kind, _, number = (call.target or "").partition(":")
        builtin = int(number) if kind == "BUILTIN" else None
        return not call.guard and bool(self._book.ask("callee_waits", builtin=builtin).answer)

    def paths(self) -> list[Path]:
        """The listing, cut after each jump and before each block. Reordering leaves this as it is."""
        paths: list[Path] = []
        first_path: dict[str, int] = {}
        jumps: list[tuple[Path, list[str]]] = []
        position = 0
        for block in self.program.blocks:
            first_path[block.label], start = len(paths), position
            for insn in block.instructions:
                position += 1
                if insn.op in _JUMPS:
                    paths.append(Path(start, position, [len(paths) + 1] if insn.guard else []))
                    jumps.append(
                        (paths[-1], [insn.target] if insn.target else [e.target for e in block.edges])
                    )
                    start = position
            if start < position or not block.instructions:
                paths.append(Path(start, position, [len(paths) + 1]))
        paths.append(Path(position, position, []))
        for path, labels in jumps:
            path.successors.extend(first_path[label] for label in labels if label in first_path)
        return paths


def settle(paths: list[Path], visit: Callable[[int], Iterable[int]]) -> None:
    """Visit every path, and again each that a visit gives as changed, until none is.

    Sweeping down and up in turn carries a change through any nest or chain of loops in a few sweeps.
    """
    pending, direction = set(range(len(paths))), 1
    while pending:
        sweep = sorted(direction * index for index in pending)
        while sweep:
            pending.remove(index := direction * heappop(sweep))
            for changed in visit(index):
                if changed not in pending and direction * (changed - index) > 0:
                    heappush(sweep, direction * changed)
                pending.add(changed)
        direction = -direction
