"""Faults in words: what is wrong with an instruction and, where that is plain, what would work."""

from __future__ import annotations

from ..ir import Immediate, Instruction, Operand
from ..ir.instruction import shape_of
from ..ir.operands import PLAIN, operand_text
from ..vocabulary import DataFile, DataType, Stage, modifier_words
from .commute import commuted
from .faults import Fault, Verifier, verifier

_NOUNS = {
    DataFile.MEMORY_CONST: "a constant",
    DataFile.IMMEDIATE: "an immediate",
    DataFile.SHADER_INPUT: "an input",
    DataFile.MEMORY_SHARED: "shared memory",
}
# For an operand of each kind of fault: what is wrong as an error, and as a warning.
_OF_OPERANDS = {
    "signature": "does not fit the signature `{signature}`",
    "file": "is in the wrong file",
    "width": "has the wrong width for {type}",
    "immediate": "does not fit its field",
    "space": "is not in a space that {op} reaches",
    "index": "cannot be addressed in this way",
    "offset": "is at an offset or in a bank that cannot be encoded",
    "short-form": "does not fit the short fields of this form",
    "stage": "does not exist in {stage} shaders",
    "texture": "is not grouped as {chip} needs",
}
_OF_INSTRUCTIONS = {
    "op": "{chip} has no {op}",
    "type": "{chip} has no {op} {types}",
    "field": "{chip} has no field for `{fields}` in this {op}",
    "guard": "{op} cannot have this guard",
    "flag": "this {op} cannot have {flags} on {chip}",
    "stage": "this {op} cannot be in a {stage} shader",
    "texture": "the registers or the slots of this {op} do not suit {chip}",
}


def message(insn: Instruction, fault: Fault, rules: Verifier) -> str:
    op, operand = insn.op.value, fault.result if fault.slot is None else insn.sources[fault.slot]
    subject = f"source {fault.slot} of {op}" if fault.slot is not None else f"the result of {op}"
    if fault.severity == "warning" and fault.kind != "width":
        doubted = f"{subject}, {_name(operand, insn)}," if operand else f"this {op}"
        return f"{doubted} may not do what it says on {rules.target.chip.name}"
    if fault.kind == "saturate":
        return f"this {op} cannot saturate: clamp the result with an instruction of its own"
    if fault.kind == "operand" and operand:
        verb = "go to" if fault.result else "be"
        return f"{subject} cannot {verb} {_name(operand, insn)}{_fix(insn, fault, rules)}"
    if fault.kind == "modifier" and operand:
        modifiers = " ".join(modifier_words(operand.modifiers))
        fix = f"apply {modifiers} with an instruction of its own"
        return f"{subject}, {_name(operand, insn)}, cannot take {modifiers}: {fix}"
    if fault.kind == "signature" and not operand:
        return _counts(insn)
    words = _words(insn, fault, rules)
    if operand:
        wrong = _OF_OPERANDS.get(fault.kind, "cannot be encoded").format(**words)
        return f"{subject}, {_name(operand, insn)}, {wrong}"
    if fault.rule.name == "unpredicable":
        return f"{op} cannot be guarded: branch around it"
    return _OF_INSTRUCTIONS.get(fault.kind, "{chip} cannot encode this {op}").format(**words)


def _words(insn: Instruction, fault: Fault, rules: Verifier) -> dict[str, str]:
    """The words that the patterns above can use."""
    shape, typed = shape_of(insn), insn.type is not DataType.NONE
    name = " ".join([insn.op.value + ("s" if insn.texture and insn.texture.scalar else ""), *insn.subops])
    fields: list[object] = [
        insn.rounding and insn.rounding.value,
        insn.post_multiply and f"x2^{insn.post_multiply}",
    ]
    fields += [insn.saturate and "sat", insn.ftz and "ftz", insn.dnz and "dnz"]
    flags = [insn.join and "`join`", insn.exit and "`exit`", insn.control and "a control code"]
    return {
        "chip": rules.target.chip.name,
        "op": f"{name} {insn.type.value}" if fault.kind == "op" and typed else name,
        "types": insn.type.value
        + (f" from {insn.source_type.value}" if insn.source_type is not insn.type else ""),
        "type": (insn.type if fault.slot is None else shape.slot_type(fault.slot)).value,
        "signature": shape.signature.text,
        "stage": rules.stage.value if rules.stage else "some",
        "fields": " ".join(
            word for word in [*fields, insn.comparison and insn.comparison.value] if isinstance(word, str)
        ),
        "flags": " with ".join(word for word in flags if isinstance(word, str)),
    }


def _counts(insn: Instruction) -> str:
    results, sources = len(insn.results), len(insn.sources)
    found = f"{results} result{'' if results == 1 else 's'} and {sources} source{'' if sources == 1 else 's'}"
    signature = shape_of(insn).signature.text
    return f"this {insn.op.value}, with {found}, is not well formed: its signature is `{signature}`"


def stages_that_allow(insn: Instruction, fault: Fault, rules: Verifier) -> list[Stage]:
    """The stages in which a refused source would be legal, if the program's own is not known."""
    if rules.stage is not None or fault.kind != "operand" or fault.slot is None:
        return []
    staged = {stage: verifier(rules.target, stage, rules.finished) for stage in Stage}
    return [stage for stage in Stage if takes(staged[stage], insn, fault.slot, insn.sources[fault.slot])]


def takes(rules: Verifier, insn: Instruction, slot: int, operand: Operand) -> bool:
    """Whether an instruction can have this operand as a source, with the others as they are."""
    errors = rules.errors(insn.with_source(slot, operand))
    return not any(
        error.slot == slot and error.kind not in ("modifier", "width", "offset") for error in errors
    )


def _name(operand: Operand, insn: Instruction) -> str:
    return operand_text(operand.with_modifiers(PLAIN), insn.source_type)


def _fix(insn: Instruction, fault: Fault, rules: Verifier) -> str:
    if (slot := fault.slot) is None:
        return ""
    if stages := ", ".join(stage.value for stage in stages_that_allow(insn, fault, rules)):
        return f": that is legal only in {stages} shaders; give the stage with --stage"
    source = insn.sources[slot]
    swapped = commuted(insn, rules.target) if slot < 2 and source.file in _NOUNS else None
    if swapped and not rules.errors(swapped):
        plain = swapped.op is insn.op and swapped.comparison is insn.comparison
        how = "" if plain and swapped.sources[2:] == insn.sources[2:] else f", as in `{swapped}`"
        return f": {_NOUNS[source.file]} fits source {1 - slot}; swap the sources{how}"
    if isinstance(source, Immediate) and (widths := _widths(insn, slot, source, rules)):
        needs, has = widths
        return (
            f": {_name(source, insn)} needs {needs} bits, and {insn.op.value} has {has}; mov it to a register"
        )
    return ": put it in a register first"


def _widths(insn: Instruction, slot: int, value: Immediate, rules: Verifier) -> tuple[int, int] | None:
    """The bits that an immediate needs and the bits that there are, found by offering the target others."""
    type = insn.source_type
    width, bits = 8 * min(type.size, 8), value.bits(type)
    if not width or not bits:
        return None

    def fits(candidate: int) -> bool:
        return takes(rules, insn, slot, Immediate.from_bits(candidate))

    if type.is_float:  # A short float is the top of the long one.
        needs = width + 1 - (bits & -bits).bit_length()
        has = sum(fits(1 << place) for place in range(width))
    else:
        signed = fits((1 << width) - 1)
        magnitude = (1 << width) - 1 - bits if signed and bits >> width - 1 else bits
        needs = magnitude.bit_length() + signed
        has = sum(fits(1 << place) for place in range(width)) + signed
    return (needs, has) if 0 < has < needs else None
