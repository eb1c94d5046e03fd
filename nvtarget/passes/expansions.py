"""Sequences for ops that a chip may lack. docs/passes.md says how exact each is."""

from __future__ import annotations

from collections.abc import Callable

from ..ir import Immediate, Instruction, Operand, Register
from ..vocabulary import Condition, DataFile, DataType, Op
from .integers import divide
from .legality import uses_flags
from .rewriting import Sequence, guarded_by

_F32, _U32 = DataType.F32, DataType.U32
_SIGN_BIT, _ONE = 1 << 31, Immediate(1.0).bits(_F32)
# The bit of a lane's number in which its neighbour differs, and the quadop's two bits for each lane of the
# quad: 2 takes a lane's own value from its neighbour's, and 1 the reverse.
_DERIVATIVES = {Op.DFDX: (1, 0b10_01_10_01), Op.DFDY: (2, 0b10_10_01_01)}
_WITHIN_QUAD = 0x1C03  # The bounds of a shfl that stays among four lanes.
_COMBINED = {Op.SET_AND: Op.AND, Op.SET_OR: Op.OR, Op.SET_XOR: Op.XOR}


def _float(emit: Sequence, op: Op, *sources: Operand) -> Register:
    """A step that treats denormals as the whole does."""
    return emit(op, _F32, *sources, ftz=emit.insn.ftz)


def _pow(emit: Sequence, base: Operand, exponent: Operand) -> Register:
    # With dnz, zero times infinity is zero, so that pow(0, 0) is 1.
    product = emit(Op.MUL, _F32, _float(emit, Op.LG2, base), exponent, dnz=True)
    return _float(emit, Op.EX2, _float(emit, Op.PREEX2, product))


def _sqrt(emit: Sequence, value: Operand) -> Register:
    return _float(emit, Op.RCP, _float(emit, Op.RSQ, value))  # Not x * rsq(x), which is NaN at zero.


def _div(emit: Sequence, dividend: Operand, divisor: Operand) -> Register:
    insn, reciprocal = emit.insn, _float(emit, Op.RCP, divisor)
    return emit(Op.MUL, _F32, reciprocal, dividend, ftz=insn.ftz, dnz=insn.dnz, rounding=insn.rounding)


def _mod(emit: Sequence, dividend: Operand, divisor: Operand) -> Register:
    dividend, divisor = emit(Op.MOV, _F32, dividend), emit(Op.MOV, _F32, divisor)
    a, b = (emit(Op.AND, _U32, value, ~_SIGN_BIT) for value in (dividend, divisor))
    quotient = emit(Op.TRUNC, _F32, emit(Op.MUL, _F32, a, emit(Op.RCP, _F32, b)))
    rest = _float(emit, Op.MAD, -quotient, b, a)
    # The quotient can be one off either way: 41 * rcp(41) is less than 1.
    for op, condition, bound in ((Op.ADD, Condition.LT, Immediate(0)), (Op.SUB, Condition.GE, b)):
        is_off = emit(Op.SET, _U32, rest, bound, source_type=_F32, comparison=condition)
        rest = _float(emit, op, rest, emit(Op.AND, _U32, is_off, b))
    return emit(Op.OR, _U32, rest, emit(Op.AND, _U32, dividend, _SIGN_BIT))


def _sad(emit: Sequence, a: Operand, b: Operand, addend: Operand) -> Register:
    type = emit.insn.type
    # Not abs(a - b), which is wrong when the difference overflows.
    return emit(Op.ADD, type, emit(Op.SUB, type, emit(Op.MAX, type, a, b), emit(Op.MIN, type, a, b)), addend)


def _shladd(emit: Sequence, value: Operand, count: Operand, addend: Operand) -> Register:
    return emit(Op.ADD, emit.insn.type, emit(Op.SHL, emit.insn.type, value, count), addend)


def _compare(emit: Sequence, a: Operand, b: Operand, file: DataFile = DataFile.GPR) -> Register:
    insn, type = emit.insn, _U32 if file is DataFile.GPR else DataType.U8
    fields = {"source_type": insn.source_type, "comparison": insn.comparison, "ftz": insn.ftz}
    return emit(Op.SET, type, a, b, file=file, **fields)


def _float_set(emit: Sequence, a: Operand, b: Operand) -> Register:
    return emit(Op.AND, _U32, _compare(emit, a, b), _ONE)


def _combined_set(emit: Sequence, a: Operand, b: Operand, predicate: Operand) -> Register:
    insn, op = emit.insn, _COMBINED[emit.insn.op]
    if insn.results[0].file is predicate.file is DataFile.PREDICATE:
        return emit(op, DataType.U8, _compare(emit, a, b, predicate.file), predicate, file=predicate.file)
    mask = emit(op, _U32, _compare(emit, a, b), emit(Op.SELP, _U32, -1, 0, predicate))
    if insn.results[0].file is DataFile.PREDICATE:
        return emit(Op.SET, insn.type, mask, 0, source_type=_U32, comparison=Condition.NE)
    return emit(Op.AND, _U32, mask, _ONE) if insn.type.is_float else mask


def _slct(emit: Sequence, chosen: Operand, other: Operand, tested: Operand) -> Register:
    mask = _compare(emit, tested, Immediate(0))
    chosen, other = emit.as_type(chosen, _U32), emit.as_type(other, _U32)
    return emit(Op.OR, _U32, emit(Op.AND, _U32, mask, chosen), emit(Op.AND, _U32, ~mask, other))


def _selp(emit: Sequence, chosen: Operand, other: Operand, predicate: Register) -> Register:
    type = emit.insn.type
    value = emit(Op.MOV, type, emit.as_type(other, type))
    emit.add(Op.MOV, type, [value], emit.as_type(chosen, type), **guarded_by(predicate))
    return value


def _derivative(emit: Sequence, value: Operand) -> Register:
    neighbour, signs = _DERIVATIVES[emit.insn.op]
    own = emit(Op.MOV, _F32, value)
    other = emit(Op.SHFL, _F32, own, neighbour, _WITHIN_QUAD, subops=["bfly"])
    return emit(Op.QUADOP, _F32, other, own, subops=[f"(SUBOP:{signs})"], ftz=emit.insn.ftz)


# Each takes a sequence and the instruction's sources, and gives the value of its result.
Expansion = Callable[..., Operand]
_OF_F32: dict[Op, Expansion] = {Op.POW: _pow, Op.SQRT: _sqrt, Op.DIV: _div, Op.MOD: _mod}
_OF_F32 |= dict.fromkeys(_DERIVATIVES, _derivative)
_OF_INTEGERS: dict[Op, Expansion] = {Op.SAD: _sad, Op.SHLADD: _shladd}


def expansion(insn: Instruction) -> Expansion | None:
    """How to do without the instruction's op, if that is known."""
    op, type = insn.op, insn.type
    if len(insn.results) != 1 or insn.post_multiply or (insn.saturate and not type.is_float):
        return None
    if op is Op.SELP:
        return None if insn.subops else _selp  # With a sub-op, the driver rewrites the instruction.
    if uses_flags(insn) or (insn.subops and op is not Op.SHLADD):
        return None
    if op in _COMBINED and type.size <= 4:
        return _combined_set
    if op is Op.SET and type is _F32:
        return _float_set
    if op is Op.SLCT and type.size == insn.source_type.size == 4:
        return _slct
    if type is not insn.source_type:
        return None
    if type.is_float:
        return _OF_F32.get(op) if type is _F32 else None
    return divide if op in (Op.DIV, Op.MOD) and type.size == 4 else _OF_INTEGERS.get(op)
