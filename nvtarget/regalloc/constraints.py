"""What tables/allocation.yaml says of an instruction, and how a refusal reads."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import NvtargetError
from ..ir import Instruction
from ..ir.instruction import shape_of
from ..ir.shape import Shape
from ..rules.lists.allocation import Runs, Tie
from ..rules.rulebook import Rulebook


class Constraints(NamedTuple):
    """The answers of the lists that have these names."""

    allocatable: bool
    renamable: bool
    result_group: bool
    source_groups: Runs
    second_group_width: int
    tie: Tie
    keeps_address: bool
    keeps_lanes: bool
    register_reach: int | None


class ConstraintsByShape:
    """Asks the tables once for each shape, unless an answer turns on an immediate or an offset."""

    def __init__(self, book: Rulebook) -> None:
        self._book = book
        self._known: dict[Shape, Constraints] = {}

    def of(self, insn: Instruction) -> Constraints:
        found = self._known.get(shape_of(insn))
        if found is None:
            decisions = [self._book.about(name, insn) for name in Constraints._fields]
            found = Constraints(*[decision.answer for decision in decisions])
            if not any(decision.numeric for decision in decisions):
                self._known[shape_of(insn)] = found
        return found


def builtin_number(call: Instruction) -> int | None:
    kind, _, number = (call.target or "").partition(":")
    return int(number) if kind == "BUILTIN" else None


def refusal(insn: Instruction, reason: str) -> NvtargetError:
    return NvtargetError(f"cannot allocate `{insn}`. {reason}", insn.location)
