"""Refusals in words: what is wrong with an instruction and, where that is plain, what would work."""

from __future__ import annotations

from ..ir import Immediate, Instruction, Operand
from ..ir.operands import PLAIN
from ..vocabulary import DataFile, Stage, modifier_words
from .commute import commuted
from .legality import Legality, Refusal, operand_refusal

_NOUNS = {
    DataFile.MEMORY_CONST: "a constant",
    DataFile.IMMEDIATE: "an immediate",
    DataFile.SHADER_INPUT: "an input",
    DataFile.MEMORY_SHARED: "shared memory",
}


def message(insn: Instruction, refusal: Refusal, legality: Legality) -> str:
    op, target = insn.op.value, legality.target
    if refusal.kind == "op":
        return f"{target.chip.name} has no {op} {insn.type.value}".removesuffix(" -")
    if refusal.kind == "saturate":
        return f"this {op} cannot saturate: clamp the result with an instruction of its own"
    if refusal.kind == "guard":
        return f"{op} cannot be guarded: branch around it"
    if refusal.result:
        return f"the result of {op} cannot go to {refusal.result}"
    if refusal.slot is None:
        return f"{op} has too few sources: {len(insn.sources)} of {len(target.getOpInfo(insn.op).sources)}"
    source = insn.sources[refusal.slot]
    if refusal.kind == "modifier":
        modifiers = " ".join(modifier_words(source.modifiers))
        fix = f"apply {modifiers} with an instruction of its own"
        return f"source {refusal.slot} of {op}, {_name(source, insn)}, cannot take {modifiers}: {fix}"
    fix = _fix(insn, refusal.slot, legality)
    if stages := ", ".join(stage.value for stage in stages_that_allow(insn, refusal, legality)):
        fix = f"that is legal only in {stages} shaders; give the stage with --stage"
    return f"source {refusal.slot} of {op} cannot be {_name(source, insn)}: {fix}"


def stages_that_allow(insn: Instruction, refusal: Refusal, legality: Legality) -> list[Stage]:
    """The stages in which a refused source would be legal, if the program's own is not known."""
    slot = refusal.slot
    if legality.stage is not None or refusal.kind != "operand" or slot is None:
        return []
    return [s for s in Stage if not operand_refusal(insn, slot, insn.sources[slot], legality.target, s)]


def _name(source: Operand, insn: Instruction) -> str:
    return source.with_modifiers(PLAIN)._text(insn.source_type)


def _fix(insn: Instruction, slot: int, legality: Legality) -> str:
    source = insn.sources[slot]
    swapped = commuted(insn, legality.target) if slot < 2 and source.file in _NOUNS else None
    if swapped and not legality.refusals(swapped):
        plain = swapped.op is insn.op and swapped.comparison is insn.comparison
        how = "" if plain and swapped.sources[2:] == insn.sources[2:] else f", as in `{swapped}`"
        return f"{_NOUNS[source.file]} fits source {1 - slot}; swap the sources{how}"
    if isinstance(source, Immediate) and (widths := _widths(insn, slot, source, legality)):
        needs, has = widths
        return (
            f"{_name(source, insn)} needs {needs} bits, and {insn.op.value} has {has}; mov it to a register"
        )
    return "put it in a register first"


def _widths(insn: Instruction, slot: int, value: Immediate, legality: Legality) -> tuple[int, int] | None:
    """The bits that an immediate needs and the bits that there are, found by offering the target others."""
    type = insn.source_type
    width, bits = 8 * min(type.size, 8), value.bits(type)
    if not width or not bits:
        return None

    def fits(candidate: int) -> bool:
        return not operand_refusal(
            insn, slot, Immediate.from_bits(candidate), legality.target, legality.stage
        )

    if type.is_float:  # A short float is the top of the long one.
        needs = width + 1 - (bits & -bits).bit_length()
        has = sum(fits(1 << place) for place in range(width))
    else:
        signed = fits((1 << width) - 1)
        magnitude = (1 << width) - 1 - bits if signed and bits >> width - 1 else bits
        needs = magnitude.bit_length() + signed
        has = sum(fits(1 << place) for place in range(width)) + signed
    return (needs, has) if 0 < has < needs else None
