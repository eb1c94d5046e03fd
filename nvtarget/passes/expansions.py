"""Short sequences for ops that a chip may lack. docs/passes.md says how exact each is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ..ir import Immediate, Instruction, Operand, Register
from ..vocabulary import DataType, Op
from .meaning import uses_flags


class Emit(Protocol):
    def __call__(self, op: Op, type: DataType, *sources: Operand, **fields: Any) -> Register:
        """Add an instruction that defines a new register."""


# The sequence's last instruction takes over the result, the guard and the saturation.
Expansion = Callable[[Emit, Instruction], Register]

_F32, _U32 = DataType.F32, DataType.U32


def _pow(emit: Emit, insn: Instruction) -> Register:
    base, exponent = insn.sources
    logarithm = emit(Op.LG2, _F32, base, ftz=insn.ftz)
    # With dnz, zero times infinity is zero, so that pow(0, 0) is 1.
    product = emit(Op.MUL, _F32, logarithm, exponent, dnz=True)
    return emit(Op.EX2, _F32, emit(Op.PREEX2, _F32, product, ftz=insn.ftz), ftz=insn.ftz)


def _sqrt(emit: Emit, insn: Instruction) -> Register:
    # Not x * rsq(x), which is NaN at zero.
    return emit(Op.RCP, _F32, emit(Op.RSQ, _F32, *insn.sources, ftz=insn.ftz), ftz=insn.ftz)


def _div(emit: Emit, insn: Instruction) -> Register:
    dividend, divisor = insn.sources
    reciprocal = emit(Op.RCP, _F32, divisor, ftz=insn.ftz)
    return emit(Op.MUL, _F32, reciprocal, dividend, ftz=insn.ftz, dnz=insn.dnz, rounding=insn.rounding)


def _sad(emit: Emit, insn: Instruction) -> Register:
    a, b, addend = insn.sources
    # Not abs(a - b), which is wrong when the difference overflows.
    distance = emit(Op.SUB, insn.type, emit(Op.MAX, insn.type, a, b), emit(Op.MIN, insn.type, a, b))
    return emit(Op.ADD, insn.type, distance, addend)


def _shladd(emit: Emit, insn: Instruction) -> Register:
    value, count, addend = insn.sources
    return emit(Op.ADD, insn.type, emit(Op.SHL, insn.type, value, count), addend)


def _mask(emit: Emit, insn: Instruction, a: Operand, b: Operand) -> Register:
    return emit(Op.SET, _U32, a, b, source_type=insn.source_type, comparison=insn.comparison, ftz=insn.ftz)


def _float_set(emit: Emit, insn: Instruction) -> Register:
    return emit(
        Op.AND, _U32, _mask(emit, insn, *insn.sources), Immediate.from_bits(Immediate(1.0).bits(_F32))
    )


def _slct(emit: Emit, insn: Instruction) -> Register:
    mask = _mask(emit, insn, insn.sources[2], Immediate(0))
    chosen, other = (
        emit(Op.MOV, insn.type, _raw(source, insn)) if source.modifiers else _raw(source, insn)
        for source in insn.sources[:2]
    )
    return emit(Op.OR, _U32, emit(Op.AND, _U32, mask, chosen), emit(Op.AND, _U32, ~mask, other))


def _raw(source: Operand, insn: Instruction) -> Operand:
    if not isinstance(source, Immediate):
        return source
    return Immediate(source.bits(insn.source_type), raw=True, modifiers=source.modifiers)


_OF_F32: dict[Op, Expansion] = {Op.POW: _pow, Op.SQRT: _sqrt, Op.DIV: _div}
_OF_INTEGERS: dict[Op, Expansion] = {Op.SAD: _sad, Op.SHLADD: _shladd}


def expansion(insn: Instruction) -> Expansion | None:
    if len(insn.results) != 1 or uses_flags(insn) or insn.post_multiply:
        return None
    if insn.op is Op.SET and insn.type is _F32:
        return _float_set
    if insn.op is Op.SLCT and insn.type.size == insn.source_type.size == 4:
        return _slct
    if insn.type is not insn.source_type:
        return None
    return (_OF_F32 if insn.type is _F32 else {} if insn.type.is_float else _OF_INTEGERS).get(insn.op)
