"""A program in the IR as steps, and back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ..analysis.cfg import ControlFlow
from ..errors import NvtargetError
from ..ir import ControlCode, Instruction, Program, Register
from ..ir.instruction import shape_of, with_control
from ..ir.operands import PLAIN
from ..ir.shape import Shape
from ..ir.walk import Place, uses
from ..ops import Leaves
from ..rules.rulebook import Rulebook
from ..targets.legality import Check, checks
from ..targets.maxwell import timing_model
from ..targets.target import Target
from ..verifier.faults import follow, verifier
from ..verifier.messages import message
from ..vocabulary import DataFile, Op
from .steps import Leaving, Listing, Placed, Step, file_of, number_of, register_id

# Besides those of width, the faults that leave unnamed some register that the chip will use.
_OMISSIONS = ("missing-source", "missing-result", "few-results", "few-coordinates", "few-components")
_RESULT, _GUARD, _PREDICATE, _NEVER = Place.RESULT, Place.GUARD, DataFile.PREDICATE, Leaves.NEVER


def step_of(
    insn: Instruction,
    target: Target,
    reads: tuple[int, ...],
    sources: tuple[int, ...],
    writes: tuple[int, ...],
    guard: int = 0,
) -> Step:
    """The step of an instruction whose registers the caller numbers."""
    model = timing_model(target)
    return Step(model.of(insn), reads, sources, writes, guard, _leaving(insn, model.book))


def _leaving(insn: Instruction, book: Rulebook) -> Leaving | None:
    leaves = shape_of(insn).leaves
    if leaves is _NEVER:
        return None
    if leaves is not Leaves.CALL:
        return Leaving.GRAPHICS_EXIT if leaves is Leaves.EXIT else Leaving.JUMP
    kind, _, number = (insn.target or "").partition(":")
    waits = book.ask("callee_waits", builtin=int(number) if kind == "BUILTIN" else None).answer
    return Leaving.WAITING_CALL if waits and not insn.guard else Leaving.CALL_OUT


@lru_cache(1 << 12)
def _register_ids(book: Rulebook, register: Register) -> tuple[int, ...]:
    numbers, last = (
        range(register.number, register.number + register.count),
        book.ask("last_register", file=register.file),
    )
    if register.virtual:
        raise NvtargetError(
            f"{register.with_modifiers(PLAIN)} is a virtual register: control codes need allocated ones"
        )
    if last.answer is None or numbers[0] > last.answer:
        raise NvtargetError(f"{register.with_modifiers(PLAIN)} does not exist")
    return tuple(
        register_id(n, register.file) for n in numbers if not book.is_constant(Register(n, register.file))
    )


@lru_cache(1 << 12)
def _width_checks(book: Rulebook, shape: Shape) -> tuple[Check, ...]:
    """The verifier's checks that the text names all of the registers that the chip will use."""
    kinds = ("signature", "width", "texture")
    return tuple(check for check in checks(book, shape, None, True) if check.kind in kinds)


class ProgramListing(Listing):
    noun = "program"

    def __init__(self, program: Program, target: Target) -> None:
        self.model = timing_model(target)
        self._program, self._target, self.instructions = program, target, program.instructions
        self.steps = [self._step(insn) for insn in self.instructions]
        self.flow = ControlFlow.of(program)
        self.targets, self.untaken = set(), {}
        self._find_jumps()

    def _step(self, insn: Instruction) -> Step:
        book, guard = self.model.book, 0
        reads = sources = writes = tuple[int, ...]()
        for register, place, _, _ in uses(insn):
            try:
                ids = _register_ids(book, register)
            except NvtargetError as error:
                raise NvtargetError(error.message, insn.location) from None
            if place is _RESULT:
                writes += ids
                continue
            reads += ids
            if place is not _GUARD and register.file is not _PREDICATE:
                sources += ids
            elif (
                place is _GUARD and register.file is _PREDICATE and len(ids) == 1 and not insn.guard_condition
            ):
                guard = -ids[0] if register.modifiers else ids[0]
        return Step(self.model.of(insn), reads, sources, writes, guard, _leaving(insn, book))

    def require_schedulable(self) -> None:
        super().require_schedulable()
        for insn in self.instructions:
            for fault in follow(_width_checks(self.model.book, shape_of(insn)), insn):
                if fault.severity == "error" and (fault.kind == "width" or fault.rule.name in _OMISSIONS):
                    reason = message(insn, fault, verifier(self._target, self._program.stage, True))
                    raise NvtargetError(
                        f"{reason}, so no schedule can be trusted [{fault.rule.name}]", insn.location
                    )

    def _find_jumps(self) -> None:
        flow, blocks = self.flow, self._program.blocks
        starts = {
            blocks[owner].label: span.start
            for span, owner in reversed([*zip(flow.spans, flow.owners, strict=True)])
        }
        for block, span in enumerate(flow.spans):
            if span and self.steps[span[-1]].leaving in (Leaving.JUMP, Leaving.GRAPHICS_EXIT):
                jump = self.instructions[span[-1]]
                labels = (
                    [jump.target]
                    if jump.target
                    else [edge.target for edge in blocks[flow.owners[block]].edges]
                )
                reached = {starts[label] for label in labels if label in starts}
                self.targets |= reached
                if span.stop not in reached:
                    self.untaken[block] = block + 1
        # A label that nothing here jumps to may still be a target: of a call, or of code that is not shown.
        self.targets.update(starts.values())

    def op_name(self, position: int) -> str:
        return str(self.instructions[position].op.value)

    def register_name(self, register: int) -> str:
        return str(Register(number_of(register), file_of(register)))

    def rebuilt(self, schedule: Sequence[Placed]) -> Program:
        bodies: list[list[Instruction]] = [[] for _ in self._program.blocks]
        for span, owner in zip(self.flow.spans, self.flow.owners, strict=True):
            body = bodies[owner]
            for step, code, nops_before, nops_after in schedule[span.start : span.stop]:
                insn = self.instructions[step]
                if nops_before:
                    body += _nops(nops_before, insn)
                body.append(with_control(insn, code))
                if nops_after:
                    body += _nops(nops_after, insn)
        return self._program.with_instructions(bodies)


def _nops(codes: Sequence[ControlCode], beside: Instruction) -> list[Instruction]:
    return [Instruction(Op.NOP, control=code, location=beside.location) for code in codes]
