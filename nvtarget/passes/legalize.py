"""Legalizing: giving whatever a chip cannot encode instructions of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import chain

from ..errors import NvtargetError, require
from ..findings import Finding
from ..ir import Instruction, Program
from ..ir.instruction import shape_of, with_control
from ..ops import Role
from ..targets.target import Target
from ..verifier.check import check
from ..verifier.faults import Fault
from ..verifier.messages import message
from ..vocabulary import Op
from . import repairs
from .lowering import LOWERINGS
from .rewriting import Rewriter, Sequence

# Mending one kind can mend those after it: an add can saturate once its long immediate is gone.
_FIRST_KINDS = ["signature", "guard", "op", "operand", "modifier"]
# Repairs of repairs, besides one for each source. Only an overlay that forbids what they use needs more.
_DEEPEST = 24


def legalize(program: Program, target: Target) -> Program:
    """A program with the same results in which `check` finds no error. New values get virtual registers."""
    result = repaired(require(program, Program, "program"), require(target, Target, "target"))
    if program.finished:
        # Finished code has more rules. New virtual registers would hide those errors from `check`, so an
        # instruction that had one must not survive.
        result = repaired(lowered(result, target, warnings=False), target)
        kept = {with_control(insn, None) for insn in result.instructions}
        surviving = [
            found for found in check(program, target) if with_control(found.instruction, None) in kept
        ]
        refuse_errors(surviving, "legalize")
    refuse_errors(check(result, target), "legalize")
    return result


def refuse_errors(findings: list[Finding], verb: str) -> None:
    for finding in findings:
        if finding.severity == "error":
            raise _refusal(verb, finding.instruction, finding.message, finding.rule, finding.why)


def _refusal(verb: str, insn: Instruction, message: str, rule: str, why: str) -> NvtargetError:
    # After its colon a message has the reason, or advice that has already been tried.
    return NvtargetError(
        f"cannot {verb} `{insn}`: {message.partition(': ')[0]}. {why} [{rule}]", insn.location
    )


def repaired(program: Program, target: Target) -> Program:
    """The program with every instruction mended. Errors that take two instructions to see may be left."""
    rewriter = Rewriter(program, target)
    rules = rewriter.legality.now

    def mend(insn: Instruction, original: Instruction, depth: int) -> list[Instruction]:
        if not (faults := rules.errors(insn)):
            return [insn]
        fault = min(faults, key=_urgency)
        if not depth or not (emit := _repair(rewriter, insn, fault, rules.errors)):
            raise _refusal("legalize", original, message(insn, fault, rules), fault.rule.name, fault.rule.why)
        return [final for new in emit.commit() for final in mend(new, original, depth - 1)]

    return rewriter.run(lambda insn: mend(insn, insn, _DEEPEST + min(len(insn.sources), _DEEPEST)))


def lowered(program: Program, target: Target, *, warnings: bool) -> Program:
    """The program without what only finished code may not have. If it changed, it needs repairing again.

    What cannot be mended here is left to the allocator, or to the last check.
    """
    rewriter = Rewriter(program, target)
    faults_of = rewriter.legality.finished.faults if warnings else rewriter.legality.finished.errors

    def mend(insn: Instruction, depth: int) -> list[Instruction]:
        if not depth or not (faults := faults_of(insn)):
            return [insn]
        special = rewriter.attempts(insn, *[way for fault in faults for way in LOWERINGS.get(fault.kind, ())])
        # Indexes and the widths of registers are settled by later steps.
        mendable = [fault for fault in faults if fault.kind not in ("index", "offset", "width")]
        general = filter(None, (_repair(rewriter, insn, fault, faults_of) for fault in mendable))
        emit = next(chain(special, general), None)
        return [final for new in emit.commit() for final in mend(new, depth - 1)] if emit else [insn]

    return rewriter.run(lambda insn: mend(insn, _DEEPEST))


def _urgency(fault: Fault) -> int:
    return _FIRST_KINDS.index(fault.kind) if fault.kind in _FIRST_KINDS else len(_FIRST_KINDS)


def _repair(
    rewriter: Rewriter, insn: Instruction, fault: Fault, faults_of: Callable[[Instruction], list[Fault]]
) -> Sequence | None:
    """The cheapest way to be rid of a fault."""
    attempts, faults = partial(rewriter.attempts, insn), faults_of(insn)
    if fault.kind == "signature":
        return None
    if fault.kind == "op" or (fault.kind == "immediate" and insn.op is Op.SHLADD):
        return next(attempts(repairs.expand), None)
    if insn.op is Op.PHI:
        return next(attempts(repairs.load_at_start), None)
    if fault.kind == "modifier":
        slots = [fault.slot] if fault.slot is not None else list(range(len(insn.sources)))
        return next(attempts(*[partial(repairs.modify_before, slot=slot) for slot in slots]), None)
    for emit in attempts(repairs.swap):
        left = faults_of(emit.kept)
        if _on_sources(left) < _on_sources(faults) and len(left) < len(faults):
            return emit
    # An immediate that is out of range is a mistake, unless it is a shift count: a register can hold any.
    out_of_range = fault.kind == "immediate" and fault.severity == "error"
    slots = [
        n for n, role in enumerate(shape_of(insn).source_roles) if not out_of_range or role is Role.COUNT
    ]
    slots.sort(key=lambda slot: all(other.slot != slot for other in faults))
    loads = attempts(*[partial(repairs.load_before, slot=slot) for slot in slots])
    for emit in chain(sorted(loads, key=lambda emit: len(faults_of(emit.kept))), attempts(*repairs.PARTIAL)):
        if sum(f.rule == fault.rule for f in faults_of(emit.kept)) < sum(
            f.rule == fault.rule for f in faults
        ):
            return emit
    return next(attempts(repairs.split_access), None)


def _on_sources(faults: list[Fault]) -> int:
    """The operands, and their modifiers, that would each need an instruction."""
    return sum(fault.slot is not None for fault in faults)
