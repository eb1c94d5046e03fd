"""What the passes ask of the verifier."""

from __future__ import annotations

from collections import Counter

from ..findings import Kind
from ..ir import Instruction
from ..targets.target import Target
from ..verifier.faults import verifier
from ..vocabulary import DataFile, Stage


class Legality:
    """`now` has the rules for code on virtual registers, and `finished` those that will hold in the end."""

    def __init__(self, target: Target, stage: Stage | None) -> None:
        self.target, self.stage = target, stage
        self.now, self.finished = verifier(target, stage, False), verifier(target, stage, True)

    def no_worse(self, old: Instruction, new: Instruction, *, postponed: Kind | None = None) -> bool:
        """Whether a change breaks no further rule, now or once the code is finished, and draws no warning.

        Faults of the kind `postponed` count only if they are faults now.
        """
        if not self.finished.faults(new):
            return True
        for rules in (self.finished, self.now):
            faults = [f for f in rules.faults(new) if f.kind != postponed or rules is self.now]
            if faults and not Counter(f.rule for f in faults) <= Counter(f.rule for f in rules.faults(old)):
                return False
        return True


def uses_flags(insn: Instruction) -> bool:
    return any(operand.file is DataFile.FLAGS for operand in insn.results + insn.sources)
