"""Whether a chip can encode one instruction, leaving its register numbers aside."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..ir import Instruction, Operand, Register
from ..ir.operands import PLAIN
from ..rules.conditions import Rule
from ..rules.rulebook import CACHED
from ..targets.target import Target
from ..vocabulary import Stage

_ANY_REGISTER = Register(0, virtual=True)


class Refusal(NamedTuple):
    """`kind` is op, saturate, guard, modifier or operand. The last two can be about the source `slot`."""

    kind: str
    rule: Rule
    slot: int | None = None
    result: Operand | None = None


def refusals(insn: Instruction, target: Target, stage: Stage | None) -> Iterator[Refusal]:
    book = target._book
    if not target.isOpSupported(insn.op, insn.type) and not book.about("legal_op", insn).answer:
        yield Refusal("op", target._decide("isOpSupported", insn.op, insn.type).rule)
    if insn.saturate and not (saturation := target._decide("isSatSupported", insn)).answer:
        yield Refusal("saturate", saturation.rule)
    if insn.guard and not (guard := book.about("legal_guard", insn)).answer:
        yield Refusal("guard", guard.rule)
    if not (count := book.about("enough_sources", insn)).answer:
        yield Refusal("operand", count.rule)
    for result in insn.results:
        if not (place := book.about("legal_result", insn, file=result.file)).answer:
            yield Refusal("operand", place.rule, result=result)
    for slot, source in enumerate(insn.sources):
        if (
            source.modifiers is not PLAIN
            and not target.isModSupported(insn, slot, source.modifiers)
            and not book.about("legal_modifier", insn, slot=slot).answer
        ):
            yield Refusal(
                "modifier", target._decide("isModSupported", insn, slot, source.modifiers).rule, slot
            )
        if type(source) is not Register and (rule := operand_refusal(insn, slot, source, target, stage)):
            yield Refusal("operand", rule, slot)


def operand_refusal(
    insn: Instruction, slot: int, operand: Operand, target: Target, stage: Stage | None
) -> Rule | None:
    """The rule, if any, against `operand` as source `slot` of a finished instruction."""
    placed = insn if insn.sources[slot] is operand else insn.with_source(slot, operand)
    if target._book.about("legal_source", placed, slot=slot, given=(("tied", _is_tied(insn)),)).answer:
        return None
    vacant = vacated(insn, slot)
    if target.insnCanLoad(vacant, slot, operand, stage):
        return None
    return target._decide("insnCanLoad", vacant, slot, operand, stage).rule


def vacated(insn: Instruction, slot: int) -> Instruction:
    """The instruction with a register in `slot`, and in place of each zero, which is read from one."""
    sources = [
        _ANY_REGISTER.with_modifiers(source.modifiers) if index == slot or shape.zero else source
        for index, (source, shape) in enumerate(zip(insn.sources, insn._shape.sources, strict=True))
    ]
    return insn._with_sources(tuple(sources))


def _is_tied(insn: Instruction) -> bool:
    """Whether the result is the same allocated register as source 2."""
    if len(insn.sources) < 3 or not insn.results:
        return False
    result, addend = insn.results[0], insn.sources[2]
    if type(result) is not Register or type(addend) is not Register or result.virtual or addend.virtual:
        return False
    return (result.number, result.file, result.half) == (addend.number, addend.file, addend.half)


class Legality:
    """Remembers the instructions that nothing refuses, by all that a rule can see of them."""

    def __init__(self, target: Target, stage: Stage | None) -> None:
        self.target, self.stage = target, stage
        self._legal: set[tuple[object, ...]] = set()

    def refusals(self, insn: Instruction) -> list[Refusal]:
        key = (insn._shape, _is_tied(insn), *[operand._key for operand in insn.results + insn.sources])
        if key in self._legal:
            return []
        found = list(refusals(insn, self.target, self.stage))
        if not found:
            if len(self._legal) >= CACHED:
                self._legal.clear()
            self._legal.add(key)
        return found


@lru_cache(16)
def legality(target: Target, stage: Stage | None) -> Legality:
    return Legality(target, stage)
