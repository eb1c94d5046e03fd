"""Maxwell's and Pascal's instruction set, read from tables/sass on first use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum, auto
from functools import cache, cached_property
from itertools import product
from typing import Any, Literal, NamedTuple

import attrs

from ..tablefile import TableFile, plain_data, shipped_path
from . import fields
from .fields import Bits, Choice, Field, Option

OPCODE_BITS = 13
GUARD_SHIFT = 16  # Three bits for the predicate, and one that negates it.
Stack = Literal["sync", "break", "continue", "return"]

# How the marks that are not suffixes show on a register, a predicate or a constant.
PREFIXES = {"NOT": "!", "NEG": "-", "INV": "~", "ABS": "|"}

_CONSTRAINT = re.compile(r"([\d,-]+)(=|!=|~)(\d+)")
_OPERAND = re.compile(r"(?P<name>\w+)(?:@(?P<bits>[\d,-]+))?(?:\*(?P<width>\w+))?(?P<optional>\?)?")


class Flow(StrEnum):
    """Where control goes after an instruction whose guard is true."""

    NEXT = auto()
    JUMP = auto()
    INDIRECT = auto()
    CALL = auto()
    CALL_OUT = auto()
    PUSH = auto()
    POP = auto()
    EXIT = auto()


class Trait(StrEnum):
    """What orders an instruction among others, apart from the registers that it names."""

    EFFECT = auto()  # It writes memory or outputs.
    LOAD = auto()  # It reads memory that can be written.
    VOLATILE = auto()
    TEXTURE = auto()
    GRAPHICS = auto()  # Only a graphics stage has it.
    LANES = auto()  # It reads the registers of other lanes.
    FENCE = auto()  # Nothing moves across it.
    READS_CARRY = auto()
    WRITES_CARRY = auto()


class Operand(NamedTuple):
    """One operand of a form."""

    name: str
    field: Field | Choice
    marks: tuple[Choice, ...]
    optional: bool
    width: Mapping[str, str]

    @property
    def choice(self) -> Choice | None:
        return self.field if isinstance(self.field, Choice) else None

    @property
    def syntax(self) -> str:
        text = self.name
        if self.choice and len(self.choice.options) <= 2:
            text = "|".join(option.word for option in self.choice.options)
        for mark in self.marks:
            if mark.name == "ABS":
                text = f"{{|}}{text}{{|}}"
            elif mark.name not in PREFIXES:
                text += _alternatives(mark)
        text = (
            "".join(f"{{{PREFIXES[m.name]}}}" for m in self.marks if m.name in ("NOT", "NEG", "INV")) + text
        )
        return f"{{{text}}}" if self.optional else text


@attrs.frozen(eq=False, repr=False, slots=False)
class Form:
    """One encoding of a mnemonic: words with `bits` under `mask`, and none of the `refused` values."""

    mnemonic: Mnemonic
    mask: int
    bits: int
    refused: tuple[tuple[int, int], ...]
    usual: int  # The ignored bits that NVIDIA's assembler sets.
    modifiers: tuple[Choice, ...]
    operands: tuple[Operand, ...]
    choice_mask: int  # The bits of all its choices, and any others that set a width.

    @cached_property
    def slots(self) -> Mapping[int, int]:
        """The reuse slot of each register source, by its position among the operands."""
        sources = [
            (position, field.kind)
            for position, (name, field, *_) in enumerate(self.operands)
            if isinstance(field, Field) and field.kind != "predicate" and not field.result
            if not name.startswith("half_low")  # Two half immediates are one source.
        ]
        slots = zip(sources, self.mnemonic.slots, strict=False)
        return {position: "ABC".index(slot) for (position, kind), slot in slots if kind == "register"}

    def refuses(self, word: int) -> bool:
        return any(word & mask == bits for mask, bits in self.refused)

    @property
    def syntax(self) -> str:
        operands = ", ".join(operand.syntax for operand in self.operands)
        return f"{self.mnemonic.name}{''.join(map(_alternatives, self.modifiers))} {operands}".rstrip()


@attrs.frozen(eq=False, repr=False)
class Mnemonic:
    """An entry of instructions.yaml, which explains the attributes."""

    name: str
    meaning: str
    unit: str
    flow: Flow
    stack: Stack | None
    traits: frozenset[Trait]
    when: Mapping[str, Mapping[str, str]]
    guarded: bool
    slots: str
    since: str
    forms: list[Form] = attrs.field(factory=list)

    @property
    def is_relative(self) -> bool:
        """Whether a number among its operands is a branch's target."""
        return any(isinstance(operand.field, fields.TargetField) for operand in self.forms[0].operands)


def _alternatives(choice: Choice) -> str:
    words = "|".join(dict.fromkeys(f".{o.word}" for o in choice.options if o.shown and o.word != "invalid"))
    if not all(option.shown for option in choice.options):
        return f"{{{words}}}"
    return f"({words})" if "|" in words else words


def describe(name: str) -> Mnemonic | None:
    return mnemonics().get(name.upper())


@cache
def mnemonics() -> Mapping[str, Mnemonic]:
    reader = _FormReader(_load("fields"))
    return {name: reader.mnemonic(name, entry) for name, entry in _load("instructions").items()}


def _load(name: str) -> Any:
    return plain_data(TableFile.read(shipped_path("sass", name)))


class _FormReader:
    """Reads the notation of instructions.yaml. Forms that name the same field share one object."""

    def __init__(self, shared: Any) -> None:
        self.shared = shared
        self.choice, self.operand, self.field = cache(self._choice), cache(self._operand), cache(self._field)

    def mnemonic(self, name: str, entry: Any) -> Mnemonic:
        when = {**self.shared["when"], **entry.get("when", {})}
        mnemonic = Mnemonic(
            name,
            entry["meaning"],
            entry.get("unit", "alu"),
            Flow(entry.get("flow", "next")),
            entry.get("stack"),
            frozenset(map(Trait, entry.get("traits", "").split())),
            {word: change for words, change in when.items() for word in words.split()},
            entry.get("guard") != "none",
            entry.get("slots", "ABC"),
            entry.get("since", "5.0"),
        )
        for group in entry["forms"]:
            opcodes = group["opcodes"]
            for opcode, values in ({opcodes: []} if isinstance(opcodes, str) else opcodes).items():
                syntax = f"{opcode} {group.get('modifiers', '')}; {group.get('operands', '')}"
                for number, value in enumerate([values] if isinstance(values, str) else values, 1):
                    syntax = syntax.replace(f"${number}", value)
                syntax = re.sub(r"\w+", lambda name: self.shared["pieces"].get(name[0], name[0]), syntax)
                mnemonic.forms.append(self._form(mnemonic, syntax))
        return mnemonic

    def _form(self, mnemonic: Mnemonic, syntax: str) -> Form:
        head, tail = syntax.split(";")
        opcode, *tokens = head.split()
        modifiers = tuple(self.choice(token) for token in tokens if not _CONSTRAINT.fullmatch(token))
        operands = tuple(self.operand(text.strip()) for text in tail.split(", ") if text.strip())
        words = [operand.choice for operand in operands if operand.choice]
        choice_mask = taken = mask = bits = usual = 0
        for choice in (*modifiers, *words, *(mark for operand in operands for mark in operand.marks)):
            choice_mask |= choice.mask
        for operand in operands:
            taken |= operand.field.mask
            choice_mask |= Bits(operand.width.get("set_bits", "")).mask
        refused = []
        for constraint in filter(None, map(_CONSTRAINT.fullmatch, tokens)):
            where = Bits(constraint[1])
            value = where.place(int(constraint[3]))
            taken |= where.mask
            if constraint[2] == "=":
                mask, bits = mask | where.mask, bits | value
            elif constraint[2] == "~":
                usual |= value
            else:
                refused.append((where.mask, value))
        opcode_mask = Bits(f"{64 - min(4 * len(opcode), OPCODE_BITS)}-63").mask & ~(taken | choice_mask)
        bits |= int(opcode.ljust(16, "0"), 16) & opcode_mask
        return Form(
            mnemonic, mask | opcode_mask, bits, tuple(refused), usual, modifiers, operands, choice_mask
        )

    def _choice(self, token: str) -> Choice:
        name, _, place = token.partition("@")
        where, _, value = place.partition("=")
        bits = Bits(where)
        if name in self.shared["choices"]:
            return Choice(name, bits.mask, tuple(_options(self.shared["choices"][name], bits)))
        present = _option(bits.mask, bits.place(int(value or 1)), name)
        return Choice(name, bits.mask, (present, _option(0, 0, "_")) if where else (present,))

    def _operand(self, text: str) -> Operand:
        first, *marks = text.split()
        parts = _OPERAND.fullmatch(first)
        assert parts, first
        name, optional = parts["name"], bool(parts["optional"])
        field: Field | Choice
        if name in self.shared["operands"]:
            field = self.field(name, parts["bits"])
        else:
            field = self.choice(first)
            optional = not all(option.shown for option in field.options)
        width = self.shared["widths"][parts["width"]] if parts["width"] else {}
        return Operand(name, field, tuple(map(self.choice, marks)), optional, width)

    def _field(self, name: str, moved: str | None) -> Field:
        entry = self.shared["operands"][name]
        kind = next(iter(entry))
        bits, scale = Bits(moved or entry[kind]), int(entry.get("scale", 1))
        match kind:
            case "register" | "predicate":
                return fields.RegisterField(
                    bits, kind, "result" in entry, "inverted" in entry, int(entry.get("plus", 0))
                )
            case "signed" | "unsigned" | "pattern":
                return fields.IntegerField(bits, kind, scale, int(entry.get("default", 0)))
            case "f16" | "f32" | "f64":
                return fields.FloatField(bits, int(kind[1:]))
            case "target":
                return fields.TargetField(bits, "signed")
            case "barriers":
                return fields.BarriersField(bits)
        base, bank = (Bits(entry[part]) if part in entry else None for part in ("base", "bank"))
        return fields.AddressField(bits, kind, scale, base, bank)


def _options(entry: Any, bits: Bits) -> Iterator[Option]:
    if "four_of" in entry:
        entry = ["".join(words) for words in product(entry["four_of"], repeat=4)]
    if isinstance(entry, list):
        entry = {str(value): word for value, word in enumerate(entry)}
    if "others" in entry:
        entry = {str(n): entry.get(str(n), entry["others"].format(n)) for n in range(1 << bits.width)}
    for key, word in entry.items():
        ignored = int(key.replace("1", "0").replace("x", "1"), 0) if "x" in key else 0
        value = int(key.replace("x", "0"), 0)
        if not value >> bits.width:  # A narrow field has only the first words of its choice.
            yield _option(bits.place(~ignored), bits.place(value), word)


def _option(mask: int, bits: int, word: str) -> Option:
    return Option(mask, bits, word.strip("(_)"), shown=word[0] not in "(_")
