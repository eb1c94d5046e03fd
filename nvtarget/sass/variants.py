"""Finding a word's form, and its variant: the form with all its modifiers and marks chosen.

Real code has few variants, so whatever follows from the choices is worked out once. The rest is numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from .fields import Bits, Choice, Field, TargetField
from .isa import OPCODE_BITS, PREFIXES, Flow, Form, Operand, Trait, mnemonics

PHASES = ("", "T", "P", "INVALIDPHASE3")  # What the first two reuse bits mean on a texture.

_UNITS_WITH_SLOTS = ("alu", "half", "double", "wide")
_OPCODE_SHIFT = 64 - OPCODE_BITS


class Piece(NamedTuple):
    """How to show one operand. It is left out when its bits are `absent`."""

    before: str
    text: Callable[[int], str]
    mask: int
    absent: int | None
    after: str


class _InvalidChoice(Exception):
    pass


class Variant:
    def __init__(self, form: Form, word: int, reuse: int) -> None:
        self.form, self._word, mnemonic = form, word, form.mnemonic
        self.modifiers = self._shown(*form.modifiers)
        marks = [self._shown(*operand.marks) for operand in form.operands]
        # The operands that are words, by the name of their choice.
        self.named = {o.name: word for o in form.operands if o.choice for word in self._shown(o.choice)}
        # All that the table's `when` and `widths` can ask about.
        self.words = {"always", *self.modifiers, *self.named, *self.named.values()}
        self.words.update(f".{mark}" for some in marks for mark in some)

        self.unit, self.flow, self.traits, self.slots = (
            mnemonic.unit,
            mnemonic.flow,
            mnemonic.traits,
            form.slots,
        )
        for change in filter(None, map(mnemonic.when.get, self.words)):
            self.unit, self.flow = change.get("unit", self.unit), Flow(change.get("flow", self.flow))
            self.traits |= set(map(Trait, change.get("traits", "").split()))
            if change.get("slots") == "none":
                self.slots = {}
        if self.unit not in _UNITS_WITH_SLOTS:
            self.slots = {}

        phase = [PHASES[reuse & 3]] if Trait.TEXTURE in self.traits and reuse & 3 else []
        self.name = ".".join([mnemonic.name, *self.modifiers, *phase])
        self.target: TargetField | None = None
        self.pieces: list[Piece] = []
        for position, operand in enumerate(form.operands):
            if isinstance(operand.field, TargetField):
                self.target = operand.field
            elif isinstance(operand.field, Field):
                reused = position in self.slots and bool(reuse >> self.slots[position] & 1)
                self.pieces.append(_piece(operand.field, operand.optional, marks[position], reused))
            elif operand.name in self.named:
                self.pieces.append(Piece(self.named[operand.name], lambda _: "", 0, None, ""))

    def _shown(self, *choices: Choice) -> list[str]:
        words = []
        for choice in choices:
            option = choice.read(self._word)
            if not option:
                raise _InvalidChoice
            if option.shown:
                words.append(option.word)
        return words

    def width(self, operand: Operand) -> int:
        """How many consecutive registers an operand takes."""
        count = 0
        for words, value in operand.width.items():
            if words == "set_bits":
                count += Bits(value).read(self._word).bit_count()
            elif self.words.intersection(words.split()):
                count += int(value)
        return max(1, count)


def _piece(field: Field, optional: bool, marks: list[str], reused: bool) -> Piece:
    before = after = ""
    if marks:
        prefixes = [] if field.kind == "number" else [mark for mark in PREFIXES if mark in marks]
        before = "".join(PREFIXES[mark] for mark in prefixes)
        after = "".join(f".{mark}" for mark in marks if mark not in prefixes)
        if "ABS" in prefixes:
            after += "|"
    absent = field.bits.place(field.default) if optional and not marks else None
    return Piece(before, field.text, field.mask, absent, after + ".reuse" if reused else after)


def variant_of(word: int, reuse: int = 0) -> Variant | None:
    """None for a word that we do not know."""
    for form in _forms_by_opcode().get(word >> _OPCODE_SHIFT, ()):
        if word & form.mask == form.bits and not (form.refused and form.refuses(word)):
            variant = _variant(form, word & form.choice_mask, reuse)
            if variant:
                return variant
    return None


@lru_cache(1 << 13)
def _variant(form: Form, word: int, reuse: int) -> Variant | None:
    try:
        return Variant(form, word, reuse)
    except _InvalidChoice:
        return None


@cache
def _forms_by_opcode() -> dict[int, list[Form]]:
    forms: dict[int, list[Form]] = {}
    for form in (form for mnemonic in mnemonics().values() for form in mnemonic.forms):
        opcodes = [form.bits >> _OPCODE_SHIFT]
        for bit in range(OPCODE_BITS):
            if not form.mask >> _OPCODE_SHIFT + bit & 1:
                opcodes += [opcode | 1 << bit for opcode in opcodes]
        for opcode in opcodes:
            forms.setdefault(opcode, []).append(form)
    return forms
