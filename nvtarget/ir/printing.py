"""An instruction as Mesa prints it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..ops import FLOW_OPS
from ..vocabulary import DataType
from .operands import Immediate, operand_text

if TYPE_CHECKING:
    from .instruction import Instruction

# The target of a flow op: a block, a function or a routine of the driver.
LABEL = re.compile(r"[A-Za-z_]\w*:-?\d{1,9}", re.ASCII)


def instruction_text(insn: Instruction) -> str:
    typed = _needs_type(insn)
    words = [
        *words_before_op(insn),
        f"{insn.op.value}s" if insn.texture and insn.texture.scalar else insn.op.value,
        *insn.subops,
        insn.texture and str(insn.texture),
        insn.post_multiply and f"x2^{insn.post_multiply}",
        insn.dnz and "dnz",
        insn.ftz and "ftz",
        insn.target,
        typed and insn.type.value,
        insn.rounding and insn.rounding.value,
        _results_text(insn) or (typed and "#"),
        insn.comparison and insn.comparison.value,
        insn.source_type is not insn.type and insn.source_type.value,
        *[operand_text(source, insn.source_type) for source in insn.sources],
        insn.exit and "exit",
    ]
    return " ".join([word for word in words if isinstance(word, str)])


def words_before_op(insn: Instruction) -> list[str]:
    words = [str(insn.control)] if insn.control else []
    if insn.join:
        words.append("join")
    if insn.guard_condition:
        words.append(insn.guard_condition.value)
    if insn.guard:
        words += str(insn.guard).split()
    if insn.saturate:
        words.append("sat")
    return words


def _results_text(insn: Instruction) -> str:
    text = " ".join(map(str, insn.results))
    return f"{{ {text} }}" if len(insn.results) > 1 else text


def _needs_type(insn: Instruction) -> bool:
    """A flow op is written with no type, unless what follows would then be misread."""
    return (
        insn.op not in FLOW_OPS
        or insn.type is not DataType.NONE
        or insn.source_type is not DataType.NONE
        or bool(len(insn.results) == 1 or insn.rounding or insn.comparison)
        or any(type(source) is Immediate or source.modifiers for source in insn.sources)
    )
