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
    # Text leaves out a flow op's type and results, unless what follows would then be misread.
    bare = (
        insn.op in FLOW_OPS
        and insn.type is insn.source_type is DataType.NONE
        and not (insn.results or insn.rounding or insn.comparison)
        and all(type(source) is not Immediate and not source.modifiers for source in insn.sources)
    )
    results = " ".join(map(str, insn.results))
    words = [
        insn.control and str(insn.control),
        insn.join and "join",
        insn.guard_condition and insn.guard_condition.value,
        insn.guard and str(insn.guard),
        insn.saturate and "sat",
        insn.op.value + "s" * bool(insn.texture and insn.texture.scalar),
        *insn.subops,
        insn.texture and str(insn.texture),
        insn.post_multiply and f"x2^{insn.post_multiply}",
        insn.dnz and "dnz",
        insn.ftz and "ftz",
        insn.target,
        not bare and insn.type.value,
        insn.rounding and insn.rounding.value,
        f"{{ {results} }}" if len(insn.results) > 1 else results or (not bare and "#"),
        insn.comparison and insn.comparison.value,
        insn.source_type is not insn.type and insn.source_type.value,
        *[operand_text(source, insn.source_type) for source in insn.sources],
        insn.exit and "exit",
    ]
    return " ".join([word for word in words if isinstance(word, str)])
