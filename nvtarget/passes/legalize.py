"""Legalizing: giving whatever a chip cannot encode instructions of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from ..errors import NvtargetError, require
from ..findings import Finding
from ..ir import Instruction, Program, Register
from ..ir.instruction import shape_of, with_control
from ..ops import Role
from ..targets.target import Target
from ..verifier.check import check
from ..verifier.faults import Fault
from ..verifier.messages import message
from ..vocabulary import DataFile, Op
from . import repairs
from .lowering import lower
from .rewriting import Rewriter, Sequence

Repair = Callable[[Sequence], bool]

# Mending one kind can mend those after it: an add can saturate once its long immediate is gone.
_FIRST_KINDS = ["signature", "guard", "op", "operand", "modifier"]
# Each leaves the instruction in its sequence, and is taken only if that has fewer faults.
_PARTIAL_REPAIRS: tuple[Repair, ...] = (
    repairs.store_after,
    repairs.clamp_after,
    repairs.scale_after,
    repairs.convert_after,
    repairs.choose_as_compared,
    repairs.offset_into_index,
)
# Besides one for each source. No repair needs more, unless an overlay has taken away what it is made of.
_DEEPEST = 24


def legalize(program: Program, target: Target) -> Program:
    """A program with the same results in which `check` finds no error. New values get virtual registers."""
    result = repaired(require(program, Program, "program"), require(target, Target, "target"))
    if program.finished:
        # Finished code has more rules. New virtual registers would hide those errors from `check`, so an
        # instruction that had one must not survive.
        result = repaired(lower(result, target), target)
        kept = {with_control(insn, None) for insn in result.instructions}
        refuse_errors(
            [f for f in check(program, target) if with_control(f.instruction, None) in kept], "legalize"
        )
    refuse_errors(check(result, target), "legalize")
    return result


def refuse_errors(findings: list[Finding], verb: str) -> None:
    for finding in findings:
        if finding.severity == "error":
            raise _failure(verb, finding.instruction, finding.message, finding.rule, finding.why)


def _failure(verb: str, insn: Instruction, what: str, rule: str, why: str) -> NvtargetError:
    return NvtargetError(f"cannot {verb} `{insn}`: {what}. {why} [{rule}]", insn.location)


def repaired(program: Program, target: Target) -> Program:
    """The program with every instruction mended. Errors that take two instructions to see may be left."""
    rewriter = Rewriter(program, target)

    def legal(insn: Instruction, original: Instruction, depth: int) -> list[Instruction]:
        faults = rewriter.legality.now.errors(insn)
        if not faults:
            return [insn]
        fault = min(faults, key=_urgency)
        sequence = _repair(rewriter, insn, fault, faults) if depth else None
        if sequence is None:
            what = message(insn, fault, rewriter.legality.now).partition(": ")[0]
            raise _failure("legalize", original, what, fault.rule.name, fault.rule.why)
        return [final for new in sequence.commit() for final in legal(new, original, depth - 1)]

    return rewriter.run(lambda insn: legal(insn, insn, _DEEPEST + min(len(insn.sources), _DEEPEST)))


def _urgency(fault: Fault) -> int:
    return _FIRST_KINDS.index(fault.kind) if fault.kind in _FIRST_KINDS else len(_FIRST_KINDS)


def _repair(rewriter: Rewriter, insn: Instruction, fault: Fault, faults: list[Fault]) -> Sequence | None:
    def attempts(*choices: Repair) -> Iterator[Sequence]:
        return (emit for repair in choices if repair(emit := Sequence(rewriter, insn)))

    def faults_left(emit: Sequence) -> list[Fault]:
        return rewriter.legality.now.errors(emit.kept)

    if fault.kind == "signature":
        return None
    if fault.kind == "op" or (fault.kind == "immediate" and insn.op is Op.SHLADD):
        return next(attempts(repairs.expand), None)
    if insn.op is Op.PHI:
        return next(attempts(_load_at_start), None)
    if fault.kind == "modifier":
        slots = [fault.slot] if fault.slot is not None else range(len(insn.sources))
        return next(attempts(*[partial(repairs.modify_before, slot=slot) for slot in slots]), None)
    for emit in attempts(repairs.swap):
        if _on_sources(faults_left(emit)) < _on_sources(faults) and len(faults_left(emit)) < len(faults):
            return emit
    # An immediate that is out of range is a mistake, unless it is a shift count: a register can hold any.
    roles = enumerate(shape_of(insn).source_roles)
    slots = [slot for slot, role in roles if fault.kind != "immediate" or role is Role.COUNT]
    slots.sort(key=lambda slot: all(other.slot != slot for other in faults))
    loads = attempts(*[partial(repairs.load_before, slot=slot) for slot in slots])
    for emit in [*sorted(loads, key=lambda emit: len(faults_left(emit))), *attempts(*_PARTIAL_REPAIRS)]:
        if [f.rule for f in faults_left(emit)].count(fault.rule) < [f.rule for f in faults].count(fault.rule):
            return emit
    return next(attempts(repairs.split_access), None)


def _on_sources(faults: list[Fault]) -> int:
    """The operands, and their modifiers, that would each need an instruction."""
    return sum(fault.slot is not None for fault in faults)


def _load_at_start(emit: Sequence) -> bool:
    """Nothing can stand before a phi, but a constant is the same at the start of the program."""
    phi, rewriter = emit.insn, emit.rewriter
    if phi.results[0].file is not DataFile.GPR or any(source.modifiers for source in phi.sources):
        return False
    if any(insn.op is Op.PHI for insn in rewriter.program.blocks[0].instructions):
        return False
    sources = [repairs.loaded(emit, n) if repairs.is_constant(s) else s for n, s in enumerate(phi.sources)]
    if not emit.instructions or not all(isinstance(source, Register) for source in sources):
        return False
    rewriter.prologue += emit.instructions
    emit.instructions.clear()
    return emit.keep(sources=sources)
