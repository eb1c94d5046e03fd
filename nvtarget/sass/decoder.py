"""From a word to its text, and to what it reads, writes and does."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ..ir.operands import Register
from ..vocabulary import DataFile
from .fields import PT, RZ, AddressField, BarriersField, IntegerField, RegisterField
from .isa import GUARD_SHIFT, Flow, Stack, Trait
from .variants import Variant, variant_of

GROUP_BYTES = 32  # A control word and three instructions.
UNKNOWN = ".word"

_PREDICATES = [Register(n, DataFile.PREDICATE) for n in range(PT + 1)]
_GUARDS = [*_PREDICATES[:PT], None, *(~predicate for predicate in _PREDICATES)]
_GUARD_TEXTS = [*(f"@P{n} " for n in range(PT)), "", *(f"@!P{n} " for n in range(PT)), "@!PT "]

# All that an instruction can touch. A set of them is an integer, with one bit for each.
_REGISTERS = [*map(Register, range(RZ)), *_PREDICATES[:PT], Register(0, DataFile.FLAGS)]
_FIRST_PREDICATE = RZ
_GPRS, _CARRY = (1 << RZ) - 1, 1 << RZ + PT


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


def text_of(word: int, reuse: int = 0, address: int = 0, labels: Mapping[int, str] | None = None) -> str:
    """The instruction as nvdisasm writes it."""
    variant = variant_of(word, reuse)
    if not variant:
        return f"{UNKNOWN} {word:#018x}"
    operands = []
    for before, text, mask, absent, after in variant.pieces:
        bits = word & mask
        if bits != absent:
            operands.append(f"{before}{text(bits)}{after}")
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
    return _decoder(variant).decode(word) if variant else Decoded()


class _Decoder:
    """Decodes the words of one variant."""

    def __init__(self, variant: Variant) -> None:
        self.variant, self.mnemonic = variant, variant.form.mnemonic
        self.fields = [operand.field for operand in variant.form.operands]
        self.modifiers = tuple(part for word in variant.modifiers for part in word.split("."))
        self.reads_constant = any(isinstance(f, AddressField) and f.kind == "constant" for f in self.fields)
        self.reads = _CARRY if Trait.READS_CARRY in variant.traits else 0
        self.writes = _CARRY if Trait.WRITES_CARRY in variant.traits else 0
        # Each register operand, with the set that it would touch as register 0, and its reuse slot.
        self.registers: list[tuple[RegisterField, int, int | None]] = []
        for position, operand in enumerate(variant.form.operands):
            field = operand.field.base if isinstance(operand.field, AddressField) else operand.field
            if isinstance(field, RegisterField):
                run = (
                    1 << _FIRST_PREDICATE if field.kind == "predicate" else (1 << variant.width(operand)) - 1
                )
                self.registers.append((field, run, variant.slots.get(position)))

    def decode(self, word: int) -> Decoded:
        variant, mnemonic, reads, writes = self.variant, self.mnemonic, self.reads, self.writes
        slots: list[int | None] = [None, None, None]
        for field, run, slot in self.registers:
            number = field.number(word)
            if number != field.last:
                touched = run << number & _GPRS if field.kind == "register" else run << number
                if field.result:
                    writes |= touched
                else:
                    reads |= touched
                if slot is not None:
                    slots[slot] = number
        if "flags_read" in variant.named:
            reads |= self._flags(word)
        if "flags_written" in variant.named:
            writes |= self._flags(word)
        guard = _GUARDS[word >> GUARD_SHIFT & 15] if mnemonic.guarded else None
        if guard is not None and guard.number != PT:
            reads |= 1 << _FIRST_PREDICATE + guard.number
        return Decoded(
            True,
            mnemonic.name,
            self.modifiers,
            variant.unit,
            variant.flow,
            mnemonic.stack,
            variant.traits,
            self.reads_constant,
            variant.named.get("special"),
            guard,
            guard is not None or "carry_test" in variant.named,
            _members(reads),
            _members(writes),
            tuple(slots),
            variant.target.value(word) if variant.target else None,
            self._waits(word) if mnemonic.name == "DEPBAR" else (),
        )

    def _flags(self, word: int) -> int:
        """What P2R or R2P copies. A mask that is not an immediate may name any predicate."""
        if "CC" in self.variant.words:
            return _CARRY
        mask = self.fields[-1].value(word) if isinstance(self.fields[-1], IntegerField) else -1
        return mask % (1 << PT) << _FIRST_PREDICATE

    def _waits(self, word: int) -> tuple[tuple[int, int], ...]:
        waits = []
        for field in self.fields:
            if isinstance(field, BarriersField):
                waits += [(barrier, 0) for barrier in field.numbers(word)]
            elif isinstance(field, IntegerField):
                waits.append((int(self.variant.named["counter"].removeprefix("SB")), field.value(word)))
        return tuple(waits)


_decoder = lru_cache(1 << 12)(_Decoder)


@lru_cache(1 << 12)
def _members(registers: int) -> tuple[Register, ...]:
    members = []
    while registers:
        highest = registers.bit_length() - 1
        members.append(_REGISTERS[highest])
        registers ^= 1 << highest
    return tuple(members[::-1])
