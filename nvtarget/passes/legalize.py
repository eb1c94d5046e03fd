"""Legalizing: giving whatever a chip cannot encode instructions of its own."""

from __future__ import annotations

from itertools import count
from typing import Any

import attrs

from ..errors import NvtargetError, require
from ..ir import Immediate, Instruction, Memory, Operand, Program, Register, Special
from ..ir.instruction import with_control
from ..ir.operands import PLAIN, registers_in
from ..ir.walk import Place, uses
from ..targets.target import Target
from ..verifier.check import check
from ..verifier.commute import commuted
from ..verifier.faults import Fault, verifier
from ..verifier.messages import message
from ..vocabulary import DataFile, DataType, Modifier, Op
from .expansions import expansion
from .meaning import BIT_TYPES, MODIFIER_OPS, slot_type

# Mending one kind can mend those after it: an add can saturate once its long immediate is gone.
_KINDS = ["signature", "guard", "op", "operand", "modifier", "saturate"]
# No mend needs more, unless an overlay has taken away what the mends are made of.
_DEEPEST = 24


def legalize(program: Program, target: Target) -> Program:
    """A program with the same results in which `check` finds no error. New values get virtual registers."""
    legalizer = _Legalizer(require(program, Program, "program"), require(target, Target, "target"))
    bodies = [
        [new for insn in block.instructions for new in legalizer.legal(insn)] for block in program.blocks
    ]
    if legalizer.changed:
        bodies[0][:0] = legalizer.prologue
        # Control codes were written for the old instructions.
        program = program.with_instructions([with_control(insn, None) for insn in body] for body in bodies)
    for finding in check(program, target):
        if finding.severity == "error":
            raise _failure(finding.instruction, finding.message, finding.rule, finding.why)
    return program


def _failure(insn: Instruction, what: str, rule: str, why: str) -> NvtargetError:
    return NvtargetError(f"cannot legalize `{insn}`: {what}. {why} [{rule}]", insn.location)


def _operand_faults(refusals: list[Fault]) -> int:
    """The operands, and their modifiers, that would each need an instruction."""
    return sum(refusal.slot is not None for refusal in refusals)


def _urgency(refusal: Fault) -> int:
    return _KINDS.index(refusal.kind) if refusal.kind in _KINDS else len(_KINDS)


class _Legalizer:
    def __init__(self, program: Program, target: Target) -> None:
        self._target, self._legality = target, verifier(target, program.stage, program.finished)
        self._first_block = program.blocks[0].instructions if program.blocks else ()
        operands = [
            o
            for insn in program.instructions
            for o in (*insn.results, *[u.register for u in uses(insn) if u.place is not Place.RESULT])
        ]
        self._numbers = count(1 + max([o.number for o in operands if type(o) is Register], default=-1))
        self.prologue: list[Instruction] = []
        self.changed = False

    def legal(
        self, insn: Instruction, original: Instruction | None = None, depth: int = 0
    ) -> list[Instruction]:
        refusals = self._legality.errors(insn)
        if not refusals:
            return [insn]
        self.changed = True
        refusal = min(refusals, key=_urgency)
        sequence = self._mend(insn, refusal, refusals) if depth < _DEEPEST else None
        if not sequence:
            what = message(insn, refusal, self._legality).partition(": ")[0]
            raise _failure(original or insn, what, refusal.rule.name, refusal.rule.why)
        if insn.join or insn.exit:
            joins = 0 if self._target.joinAnterior else len(sequence) - 1
            sequence = [
                attrs.evolve(new, join=insn.join and n == joins, exit=insn.exit and n == len(sequence) - 1)
                for n, new in enumerate(sequence)
            ]
        return [legal for new in sequence for legal in self.legal(new, original or insn, depth + 1)]

    def _mend(self, insn: Instruction, refusal: Fault, refusals: list[Fault]) -> list[Instruction] | None:
        if refusal.kind == "op":
            return self._expand(insn)
        if refusal.kind == "saturate":
            return self._clamp_after(insn)
        if refusal.result:
            return self._store_after(insn, refusal.result)
        if refusal.slot is None:
            return None
        if refusal.kind == "modifier":
            return self._modify_before(insn, refusal.slot)
        swapped = commuted(insn, self._target)
        if swapped and _operand_faults(self._legality.errors(swapped)) < _operand_faults(refusals):
            return [swapped]
        options = [
            self._load_before(insn, r.slot) for r in refusals if r.kind == "operand" and r.slot is not None
        ]
        best = min(
            filter(None, options), key=lambda option: len(self._legality.errors(option[-1])), default=None
        )
        if best and insn.op is Op.PHI:
            # Nothing can stand before a phi, but a constant is the same at the start of the program.
            if not _is_constant(best[0].sources[0]) or any(i.op is Op.PHI for i in self._first_block):
                return None
            self.prologue += self.legal(best.pop(0))
        return best

    def _define(
        self, insn: Instruction, op: Op, type: DataType, *sources: Operand, **fields: Any
    ) -> Instruction:
        """A helper for `insn` that defines a new register."""
        return Instruction(op, type, [self._fresh(type)], sources, location=insn.location, **fields)

    def _fresh(self, type: DataType) -> Register:
        halves = type.size == 2 == 1 << self._target.getFileUnit(DataFile.GPR)
        return Register(
            next(self._numbers), virtual=True, count=max(type.size // 4, 1), half="s" if halves else ""
        )

    def _expand(self, insn: Instruction) -> list[Instruction] | None:
        expand = expansion(insn)
        if not expand or len(insn.sources) != len(self._target.getOpInfo(insn.op).sources):
            return None
        sequence = []

        def emit(op: Op, type: DataType, *sources: Operand, **fields: Any) -> Register:
            sequence.append(self._define(insn, op, type, *sources, **fields))
            result = sequence[-1].results[0]
            assert isinstance(result, Register)
            return result

        result = expand(emit, insn)
        if insn.saturate and sequence[-1].type is not insn.type:
            emit(Op.MOV, insn.type, result)
        sequence[-1] = attrs.evolve(
            sequence[-1], results=insn.results, saturate=insn.saturate, **_guard(insn)
        )
        return sequence

    def _clamp_after(self, insn: Instruction) -> list[Instruction] | None:
        # An integer that has already wrapped cannot be clamped.
        if not insn.type.is_float or len(insn.results) != 1:
            return None
        unclamped = self._fresh(insn.type)
        clamp = Instruction(
            Op.SAT, insn.type, insn.results, [unclamped], location=insn.location, **_guard(insn)
        )
        return [attrs.evolve(insn, results=[unclamped], saturate=False), clamp]

    def _store_after(self, insn: Instruction, place: Operand) -> list[Instruction] | None:
        if place.file not in _WRITABLE or len(insn.results) != 1 or not insn.type.size:
            return None
        value, op = self._fresh(insn.type), Op.EXPORT if place.file is DataFile.SHADER_OUTPUT else Op.STORE
        store = Instruction(
            op, BIT_TYPES[insn.type.size], [], [place, value], location=insn.location, **_guard(insn)
        )
        return [attrs.evolve(insn, results=[value]), store]

    def _modify_before(self, insn: Instruction, slot: int) -> list[Instruction] | None:
        """Take off the innermost modifier: those outside it may well be legal."""
        source, type = insn.sources[slot], slot_type(insn, slot)
        modifier = next(one for one in MODIFIER_OPS if one in source.modifiers)
        if (
            insn.op is Op.PHI
            or not type.size
            or (isinstance(source, Register) and source.file is not DataFile.GPR)
        ):
            return None
        type = BIT_TYPES[type.size] if modifier is Modifier.NOT else type
        helper = self._define(insn, MODIFIER_OPS[modifier], type, _retyped(source, insn, type))
        return [
            helper,
            insn.with_source(slot, helper.results[0].with_modifiers(source.modifiers & ~modifier)),
        ]

    def _load_before(self, insn: Instruction, slot: int) -> list[Instruction] | None:
        source, type = insn.sources[slot], slot_type(insn, slot)
        if not type.size or source.file is DataFile.THREAD_STATE:
            return None
        op = Op.LOAD if isinstance(source, Memory) else Op.RDSV if isinstance(source, Special) else Op.MOV
        # The guard may be all that keeps an index in bounds.
        guard = {} if _is_constant(source) else _guard(insn)
        helper = self._define(insn, op, type, _retyped(source, insn, type), **guard)
        return [helper, insn.with_source(slot, helper.results[0].with_modifiers(source.modifiers))]


_WRITABLE = (
    DataFile.SHADER_OUTPUT,
    DataFile.MEMORY_GLOBAL,
    DataFile.MEMORY_BUFFER,
    DataFile.MEMORY_SHARED,
    DataFile.MEMORY_LOCAL,
)


def _guard(insn: Instruction) -> dict[str, Any]:
    return {"guard": insn.guard, "guard_condition": insn.guard_condition}


def _is_constant(operand: Operand) -> bool:
    return operand.file in (DataFile.IMMEDIATE, DataFile.MEMORY_CONST) and not registers_in(operand)


def _retyped(source: Operand, insn: Instruction, type: DataType) -> Operand:
    """A source of `insn` without its modifiers, for an instruction of another source type."""
    if isinstance(source, Immediate) and type.is_float != insn.source_type.is_float:
        return Immediate.from_bits(source.bits(insn.source_type) % (1 << 8 * type.size))
    return source.with_modifiers(PLAIN)
