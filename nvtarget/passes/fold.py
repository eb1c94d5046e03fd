"""Folding: moving operands, modifiers, saturation and offsets into the instructions that can take them."""

from __future__ import annotations

import attrs

from ..errors import require
from ..ir import Program, Register
from ..targets.target import Target
from ..vocabulary import Op
from .forwarding import forward_operands
from .offsets import fold_offsets
from .ssa import Body


def fold(program: Program, target: Target) -> Program:
    """An SSA program with the same results and fewer instructions. It has no error that it did not have."""
    body = Body(require(program, Program, "program"), require(target, Target, "target"))
    fold_offsets(body)
    # Before forwarding, which could leave a producer unable to saturate, and again for what that uncovers.
    _fold_saturations(body)
    forward_operands(body)
    _fold_saturations(body)
    body.sweep()
    return body.program()


def _fold_saturations(body: Body) -> None:
    for position, sat in [item for item in body.live.items() if item[1].op is Op.SAT]:
        result = body.defines(position)
        if not result or len(sat.sources) != 1 or not sat.type.is_float or sat.rounding:
            continue
        (source,) = sat.sources
        producer = body.definition(source, position)
        if producer is None or not isinstance(source, Register) or source.modifiers:
            continue
        insn = body.live[producer]
        if body.users(source) != {position} or not insn.type is sat.type is sat.source_type:
            continue
        if sat.ftz and not (insn.ftz or insn.dnz) and insn.source_type.is_float:
            continue  # The sat also flushes a denormal that its producer would keep.
        saturating = attrs.evolve(insn, results=[result], saturate=True)
        if body.target.isSatSupported(insn) and body.no_worse(insn, saturating):
            body.merge(producer, position, saturating)
