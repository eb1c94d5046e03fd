"""What instructions mean, as far as a rewrite needs to know."""

from __future__ import annotations

from ..ir import Instruction, Register
from ..ir.operands import PLAIN
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, DataType, Modifier, Op, OpClass

# In the order in which modifiers apply.
MODIFIER_OPS = {Modifier.ABS: Op.ABS, Modifier.NEG: Op.NEG, Modifier.SAT: Op.SAT, Modifier.NOT: Op.NOT}
BIT_TYPES = {
    type.size: type
    for type in (DataType.U8, DataType.U16, DataType.U32, DataType.U64, DataType.B96, DataType.B128)
}

_ACTING_CLASSES = frozenset([OpClass.STORE, OpClass.ATOMIC, OpClass.FLOW, OpClass.CONTROL])
_ACTING_OPS = frozenset([Op.SUSTP, Op.SUREDB, Op.SUREDP, Op.WARPSYNC])
_SHIFTS = frozenset([Op.SHL, Op.SHR, Op.SHLADD])
_GATHERING = frozenset([Op.STORE, Op.EXPORT, Op.MERGE])
_ACCUMULATING = frozenset([Op.MAD, Op.FMA, Op.SAD])


def slot_type(insn: Instruction, slot: int) -> DataType:
    """The type as which one source is read. Mostly that is the source type."""
    op = insn.op
    if (op is Op.SLCT and slot < 2) or (op in _ACCUMULATING and slot == 2):
        return insn.type
    if op in _SHIFTS and slot == 1 and insn.source_type.size > 4:
        return DataType.U32
    # These take a wide value whole, or in equal parts.
    parts = len(insn.sources) - (op is not Op.MERGE) if op in _GATHERING else 1
    if parts > 1:
        return BIT_TYPES.get(insn.source_type.size // parts, DataType.NONE)
    return insn.source_type


def uses_flags(insn: Instruction) -> bool:
    return any(operand.file is DataFile.FLAGS for operand in insn.results + insn.sources)


def has_effect(insn: Instruction, target: Target) -> bool:
    """Whether an instruction does anything besides defining virtual registers."""
    for result in insn.results:
        if type(result) is not Register or not result.virtual:
            return True
    if not insn.results or insn.join or insn.exit or insn.op in _ACTING_OPS:
        return True
    if insn.op is Op.LOAD:
        return "cv" in insn.subops or "lock" in insn.subops
    return rulebook(target).rows[insn.op].info.op_class in _ACTING_CLASSES


def composed(outer: Modifier, inner: Modifier) -> Modifier | None:
    """The modifiers that do `inner` and then `outer`, if any do."""
    if outer is PLAIN or inner is PLAIN:
        return inner if outer is PLAIN else outer
    if inner & (Modifier.NOT | Modifier.SAT):
        return inner ^ outer if outer is Modifier.NOT else None
    return outer if Modifier.ABS in outer else inner ^ outer
