"""From a word to its text, and to what it reads, writes and does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..ir.operands import Register
from ..vocabulary import DataFile
from .fields import (
    PT,
    RZ,
    AddressField,
    BarriersField,
    Bits,
    Choice,
    IntegerField,
    Option,
    RegisterField,
    TargetField,
)
from .isa import OPCODE_BITS, PREFIXES, Flow, Form, Operand, Stack, Trait, mnemonics

GUARD_SHIFT = 16  # Three bits for the predicate, and one that negates it.
GROUP_BYTES = 32  # A control word and three instructions.
UNKNOWN = ".word"
PHASES = ("", "T", "P", "INVALIDPHASE3")  # What the first two reuse bits mean on a texture.

_UNITS_WITH_SLOTS = ("alu", "half", "double", "wide")

# One list of all that an instruction can touch, so that duplicates can be dropped by number.
_REGISTERS = [*map(Register, range(RZ)), *(Register(n, DataFile.PREDICATE) for n in range(PT))]
_REGISTERS.append(Register(0, DataFile.FLAGS))
_FIRST_PREDICATE, _CARRY = RZ, RZ + PT

_PREDICATES = [Register(n, DataFile.PREDICATE) for n in range(PT + 1)]
_GUARDS = [*_PREDICATES[:PT], None, *(~predicate for predicate in _PREDICATES)]
_GUARD_TEXTS = [*(f"@P{n} " for n in range(PT)), "", *(f"@!P{n} " for n in range(PT)), "@!PT "]


class Decoded(NamedTuple):
    """What a word does, wherever it stands. The defaults are those of a word that we do not know."""

    known: bool = False
    mnemonic: str = UNKNOWN
    modifiers: tuple[str, ...] = ()
    unit: str = "other"
    flow: Flow = Flow.NEXT
    stack: Stack | None = None
    traits: frozenset[Trait] = frozenset({Trait.FENCE})
    reads_constant: bool = False
    special: str | None = None  # The special register that it reads.
    guard: Register | None = None
    conditional: bool = False  # It has a guard, or tests the carry.
    reads: tuple[Register, ...] = ()
    writes: tuple[Register, ...] = ()
    slots: tuple[int | None, ...] = (None, None, None)  # The registers in reuse slots A, B and C.
    offset: int | None = None  # A relative branch's, from the next word.
    waits: tuple[tuple[int, int], ...] = ()  # DEPBAR's barriers, each with the count that may be left.


class _Piece(NamedTuple):
    """How to show one operand. It is left out when its bits are `absent`."""

    before: str
    text: Callable[[int], str]
    mask: int
    absent: int | None
    after: str


class Variant:
    """A form with all its choices made: what is left of a word is numbers.

    Real code has few variants, so whatever follows from the choices is worked out here, once.
    """

    def __init__(self, form: Form, word: int, chosen: Mapping[int, Option], reuse: int) -> None:
        self.form, self.word, self.chosen, self.reuse = form, word, chosen, reuse
        mnemonic = form.mnemonic
        self.modifiers = self._shown(form.modifiers)
        self.words = [*self.modifiers]
        for operand in form.operands:
            self.words += ["." + mark for mark in self._shown(operand.marks)]
            if isinstance(operand.field, Choice) and (shown := self._shown([operand.field])):
                self.words += [operand.name, *shown]
        self.unit, self.flow, self.traits = mnemonic.unit, mnemonic.flow, mnemonic.traits
        slots = mnemonic.slots
        for change in filter(None, map(mnemonic.when.get, self.words)):
            slots = change.get("slots", slots)
            self.unit, self.flow = change.get("unit", self.unit), Flow(change.get("flow", self.flow))
            self.traits |= {Trait(name) for name in change.get("traits", "").split()}

        self.slots = slot_operands(form) if slots and self.unit in _UNITS_WITH_SLOTS else {}
        phase = [PHASES[reuse & 3]] if Trait.TEXTURE in self.traits and reuse & 3 else []
        self.name = ".".join([mnemonic.name, *self.modifiers, *phase])
        self.target = next((o.field for o in form.operands if isinstance(o.field, TargetField)), None)
        self.pieces = [self._piece(n, o) for n, o in enumerate(form.operands) if o.field is not self.target]

    def _shown(self, choices: Iterable[Choice]) -> list[str]:
        return [option.word for choice in choices if (option := self.chosen[id(choice)]).shown]

    def _piece(self, position: int, operand: Operand) -> _Piece:
        field, marks = operand.field, self._shown(operand.marks)
        if isinstance(field, Choice):
            shown = self._shown([field])
            return _Piece("", lambda _: shown[0], 0, None if shown else 0, "")
        prefixes = [] if field.kind == "number" else [mark for mark in PREFIXES if mark in marks]
        after = "".join(f".{mark}" for mark in marks if mark not in prefixes)
        if "ABS" in prefixes:
            after += "|"
        if position in self.slots and self.reuse >> self.slots[position] & 1:
            after += ".reuse"
        absent = field.bits.place(field.default) if operand.optional and not marks else None
        return _Piece("".join(map(PREFIXES.__getitem__, prefixes)), field.text, field.mask, absent, after)

    def _width(self, operand: Operand) -> int:
        present, count = {"always", *self.words}, 0
        for words, value in operand.width.items():
            if words == "set_bits":
                count += Bits(value).read(self.word).bit_count()
            elif present.intersection(words.split()):
                count += int(value)
        return max(1, count)

    @cached_property
    def registers(self) -> list[tuple[RegisterField, int, int | None]]:
        """Each register operand with its width, and its reuse slot if it has one."""
        found = []
        for position, operand in enumerate(self.form.operands):
            field = operand.field.base if isinstance(operand.field, AddressField) else operand.field
            if isinstance(field, RegisterField):
                found.append((field, self._width(operand), self.slots.get(position)))
        return found

    @cached_property
    def constant_facts(self) -> Decoded:
        """All of `Decoded` that does not depend on the numbers."""
        mnemonic, fields = self.form.mnemonic, [operand.field for operand in self.form.operands]
        return Decoded(
            known=True,
            mnemonic=mnemonic.name,
            modifiers=tuple(part for word in self.modifiers for part in word.split(".")),
            unit=self.unit,
            flow=self.flow,
            stack=mnemonic.stack,
            traits=self.traits,
            reads_constant=any(isinstance(f, AddressField) and f.kind == "constant" for f in fields),
            special=self.word_of("special"),
            conditional="carry_test" in self.words,
        )

    def word_of(self, choice: str) -> str | None:
        """The word that the operand of this name shows."""
        return self.words[self.words.index(choice) + 1] if choice in self.words else None


@cache
def slot_operands(form: Form) -> dict[int, int]:
    """The reuse slot of each register source that has one, by its position among the operands."""
    sources = [
        (position, field)
        for position, (name, field, *_) in enumerate(form.operands)
        if not isinstance(field, Choice)
        and field.kind != "predicate"
        and not getattr(field, "result", False)
        and not name.startswith("half_low")
    ]
    slots = zip(sources, form.mnemonic.slots, strict=False)
    return {position: "ABC".index(slot) for (position, field), slot in slots if field.kind == "register"}


@cache
def _forms_with(opcode: int) -> list[Form]:
    shift = 64 - OPCODE_BITS
    forms = (form for mnemonic in mnemonics().values() for form in mnemonic.forms)
    return [form for form in forms if not ((opcode << shift ^ form.bits) & form.mask) >> shift]


@lru_cache(1 << 13)
def _variant(form: Form, word: int, reuse: int) -> Variant | None:
    choices = [*form.modifiers]
    for operand in form.operands:
        choices += [operand.field] if isinstance(operand.field, Choice) else operand.marks
    chosen = {}
    for choice in choices:
        if not (option := choice.read(word)):
            return None
        chosen[id(choice)] = option
    return Variant(form, word, chosen, reuse)


def variant_of(word: int, reuse: int = 0) -> Variant | None:
    for form in _forms_with(word >> 64 - OPCODE_BITS):
        if word & form.mask == form.bits and not (form.refused and form.refuses(word)):
            variant = _variant(form, word & form.choice_mask, reuse)
            if variant:
                return variant
    return None


def text_of(word: int, reuse: int = 0, address: int = 0, labels: Mapping[int, str] | None = None) -> str:
    """The instruction as nvdisasm writes it."""
    variant = variant_of(word, reuse)
    if not variant:
        return f"{UNKNOWN} {word:#018x}"
    operands = [
        f"{before}{text(bits)}{after}"
        for before, text, mask, absent, after in variant.pieces
        if (bits := word & mask) != absent
    ]
    if variant.target:
        target = address + 8 + variant.target.value(word)
        if target % GROUP_BYTES == 0:
            target += 8  # A branch to a control word means the next instruction.
        operands.append(labels[target] if labels and target in labels else hex(target))
    guard = _GUARD_TEXTS[word >> GUARD_SHIFT & 15] if variant.form.mnemonic.guarded else ""
    return f"{guard}{variant.name} {', '.join(operands)}" if operands else guard + variant.name


@lru_cache(1 << 16)
def decode(word: int) -> Decoded:
    variant = variant_of(word)
    if not variant:
        return Decoded()
    reads: list[int] = []
    writes: list[int] = []
    slots: list[int | None] = [None, None, None]
    for field, width, slot in variant.registers:
        number = field.number(word)
        if number != field.last:
            touched = writes if field.result else reads
            if field.kind == "predicate":
                touched.append(_FIRST_PREDICATE + number)
            else:
                touched += range(number, min(number + width, RZ))
            if slot is not None:
                slots[slot] = number
    for trait in variant.traits:
        if trait in _IMPLIED:
            touched = reads if trait in (Trait.READS_CARRY, Trait.READS_FLAGS) else writes
            touched += _IMPLIED[trait](variant, word)
    guard = _GUARDS[word >> GUARD_SHIFT & 15] if variant.form.mnemonic.guarded else None
    if guard and guard.number != PT:
        reads.append(_FIRST_PREDICATE + guard.number)
    facts = variant.constant_facts
    return facts._replace(
        guard=guard,
        conditional=facts.conditional or guard is not None,
        reads=tuple([_REGISTERS[n] for n in dict.fromkeys(reads)]),
        writes=tuple([_REGISTERS[n] for n in dict.fromkeys(writes)]),
        slots=tuple(slots),
        offset=variant.target.value(word) if variant.target else None,
        waits=_waits(variant, word) if facts.mnemonic == "DEPBAR" else (),
    )


def _carry(variant: Variant, word: int) -> list[int]:
    return [_CARRY]


def _flags(variant: Variant, word: int) -> list[int]:
    """What P2R or R2P copies. A mask that is not an immediate may name any predicate."""
    if "CC" in variant.words:
        return [_CARRY]
    field = variant.form.operands[-1].field
    mask = field.value(word) if isinstance(field, IntegerField) else -1
    return [_FIRST_PREDICATE + n for n in range(PT) if mask >> n & 1]


_IMPLIED = {
    Trait.READS_CARRY: _carry,
    Trait.WRITES_CARRY: _carry,
    Trait.READS_FLAGS: _flags,
    Trait.WRITES_FLAGS: _flags,
}


def _waits(variant: Variant, word: int) -> tuple[tuple[int, int], ...]:
    waits = []
    for operand in variant.form.operands:
        if isinstance(operand.field, BarriersField):
            waits += [(barrier, 0) for barrier in operand.field.numbers(word)]
        elif isinstance(operand.field, IntegerField) and (counter := variant.word_of("counter")):
            waits.append((int(counter.removeprefix("SB")), operand.field.value(word)))
    return tuple(waits)
