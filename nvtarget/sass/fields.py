"""The fields of an instruction word. Each kind can show its bits as text, and place an operand in them."""

from __future__ import annotations

import math
import struct
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from ..errors import NvtargetError

RZ = 255
PT = 7

Kind = Literal[
    "register", "predicate", "number", "memory", "attribute", "constant", "jump", "barriers", "word"
]


class Argument(NamedTuple):
    """An operand of an instruction that is to be built."""

    kind: Kind
    # A register's number, a number, an offset, a mask of barriers, or a word such as "SR_TID.X".
    # In a float's place an int gives the bits, and a branch's target is an address.
    value: int | float | str
    marks: tuple[str, ...] = ()  # "NEG", "ABS", "INV", "NOT", and suffixes such as "CC" or "H1".
    base: int = RZ
    bank: int = 0


class Bits:
    """Some bits of a word, which the table writes as `20-38,56`, low part first."""

    def __init__(self, text: str) -> None:
        self.runs: list[tuple[int, int, int]] = []  # Place in the word, place in the value, and ones.
        self.width = 0
        for run in filter(None, text.split(",")):
            low, _, high = run.partition("-")
            length = int(high or low) - int(low) + 1
            self.runs.append((int(low), self.width, (1 << length) - 1))
            self.width += length
        self.mask = self.place(-1)

    def read(self, word: int) -> int:
        value = 0
        for in_word, in_value, ones in self.runs:
            value |= (word >> in_word & ones) << in_value
        return value

    def place(self, value: int) -> int:
        word = 0
        for in_word, in_value, ones in self.runs:
            word |= (value >> in_value & ones) << in_word
        return word


class Option(NamedTuple):
    """The word that a choice has when the bits of `mask` are `bits`. `shown` is False for a default."""

    mask: int
    bits: int
    word: str
    shown: bool = True


class Choice(NamedTuple):
    """A modifier, a mark on an operand, or an operand that is one of a few words."""

    name: str
    mask: int
    options: tuple[Option, ...]

    def read(self, word: int) -> Option | None:
        for option in self.options:
            if word & option.mask == option.bits:
                return None if option.word == "invalid" else option
        return None


class Field:
    """An operand that holds numbers."""

    kind: Kind
    result = False
    default = 0  # The value at which an optional operand is left out.

    def __init__(self, bits: Bits, others: int = 0) -> None:
        self.bits = bits
        self.mask = bits.mask | others
        # Registers and constants recur, and looking one up takes a tenth of the time of formatting it.
        self.text = lru_cache(1 << 12)(self.show)

    def show(self, word: int) -> str:
        raise NotImplementedError

    def place(self, argument: Argument) -> int:
        raise NotImplementedError


class RegisterField(Field):
    def __init__(self, bits: Bits, kind: Kind, result: bool, inverted: bool, plus: int) -> None:
        super().__init__(bits)
        self.kind, self.result, self.plus = kind, result, plus
        self.letter, self.last, self.last_name = ("R", RZ, "RZ") if kind == "register" else ("P", PT, "PT")
        self.shift = bits.runs[0][0] if bits.runs else 0
        self.flip = self.last if inverted else 0
        self.default = self.last ^ self.flip

    def number(self, word: int) -> int:
        return ((word & self.mask) >> self.shift ^ self.flip) + self.plus

    def show(self, word: int) -> str:
        number = self.number(word)
        return self.last_name if number == self.last else f"{self.letter}{number}"

    def place(self, argument: Argument) -> int:
        try:
            return self._placed[argument.value]
        except KeyError:
            raise NvtargetError(f"{self.letter}{argument.value} cannot stand here") from None

    @cached_property
    def _placed(self) -> dict[object, int]:
        return {n + self.plus: self.bits.place(n ^ self.flip) for n in range(1 << self.bits.width)}


class IntegerField(Field):
    kind: Kind = "number"

    def __init__(self, bits: Bits, style: str, scale: int = 1, default: int = 0) -> None:
        super().__init__(bits)
        self.scale, self.default = scale, default
        size = 1 << bits.width
        self.least = 0 if style == "unsigned" else -(size // 2)
        self.most = (size - 1) // 2 if style == "signed" else size - 1

    def value(self, word: int) -> int:
        value = self.bits.read(word)
        return (value - (1 << self.bits.width) if value > self.most else value) * self.scale

    def show(self, word: int) -> str:
        return hex(self.value(word))

    def place(self, argument: Argument) -> int:
        return self.place_value(argument.value)

    def place_value(self, value: int | float | str) -> int:
        if isinstance(value, str) or value % 1:
            raise NvtargetError(f"{value} is not an integer")
        number = int(value)
        if self.least < 0 and 1 << 31 <= number < 1 << 32:
            number -= 1 << 32  # 0xffffffff is -1.
        units, rest = divmod(number, self.scale)
        if rest:
            raise NvtargetError(f"{number:#x} is not a multiple of {self.scale}")
        if not self.least <= units <= self.most:
            least, most = sorted((self.least * self.scale, self.most * self.scale))
            raise NvtargetError(f"{number:#x} is outside the range {least:#x} to {most:#x}")
        return self.bits.place(units)


class TargetField(IntegerField):
    """A branch's offset from the next word."""


class FloatField(Field):
    """The top bits of a float."""

    kind: Kind = "number"

    def __init__(self, bits: Bits, size: int) -> None:
        super().__init__(bits)
        self.size, self.dropped = size, size - bits.width
        self.format = struct.Struct({16: "<e", 32: "<f", 64: "<d"}[size])

    def show(self, word: int) -> str:
        bits = self.bits.read(word) << self.dropped
        value: float = self.format.unpack(bits.to_bytes(self.size // 8, "little"))[0]
        if not math.isfinite(value):
            sign = "-" if bits >> self.size - 1 else "+"
            if math.isinf(value):
                return sign + "INF"
            # nvdisasm widens to a double first, which makes a shorter NaN quiet.
            return sign + ("SNAN" if self.size == 64 and not bits >> 51 & 1 else "QNAN")
        if value == 0:
            return "-0.0" if bits else "0"
        return f"{value:.20e}" if abs(value) >= 1e9 else f"{value:.20g}"

    def place(self, argument: Argument) -> int:
        value = argument.value
        try:
            bits = value if isinstance(value, int) else self._bits_of(value)
        except OverflowError:
            bits = -1
        if not 0 <= bits < 1 << self.size or bits % (1 << self.dropped):
            shown = hex(value) if isinstance(value, int) else value
            raise NvtargetError(f"{shown} does not fit the top {self.bits.width} bits of an f{self.size}")
        return self.bits.place(bits >> self.dropped)

    def _bits_of(self, value: float | str) -> int:
        if isinstance(value, float):
            return int.from_bytes(self.format.pack(value), "little")
        infinity = self._bits_of(-math.inf if value.startswith("-") else math.inf)
        quiet = (infinity & -infinity) >> 1  # The top bit of the fraction.
        return infinity | (quiet if value.endswith("QNAN") else quiet >> 1)


class AddressField(Field):
    """An offset, with a base register or a constant bank or both."""

    def __init__(self, bits: Bits, kind: Kind, scale: int, base: Bits | None, bank: Bits | None) -> None:
        self.kind = kind
        self.offset = IntegerField(bits, "signed", scale)
        # With no register to add to, an offset into memory has no sign.
        self.absolute = self.offset if kind in ("constant", "jump") else IntegerField(bits, "unsigned", scale)
        self.base = base and RegisterField(base, "register", result=False, inverted=False, plus=0)
        self.bank = bank and IntegerField(bank, "unsigned")
        super().__init__(bits, sum(part.mask for part in (base, bank) if part))

    def show(self, word: int) -> str:
        base = self.base.text(word & self.base.mask) if self.base else "RZ"
        offset = self.offset.value(word)
        if self.kind == "jump":
            return f"{base} {offset:#x}" if offset else base
        if self.base and not offset:
            place = base
        else:
            place = self.absolute.show(word) if base == "RZ" else f"{base}+{offset:#x}"
        if self.bank:
            return f"c[{self.bank.show(word)}][{place}]"
        return f"a[{place}]" if self.kind == "attribute" else f"[{place}]"

    def place(self, argument: Argument) -> int:
        offset = int(argument.value)
        if argument.base != RZ:
            if not self.base:
                raise NvtargetError(f"this {self.kind} operand takes no register")
            word = self.offset.place_value(offset)
        elif self.kind == "constant" and 0x8000 <= offset <= 0xFFFF:
            word = self.offset.place_value(
                offset - 0x10000
            )  # A bank has 64 KB; nvdisasm shows half as negative.
        else:
            word = (self.offset if offset < 0 else self.absolute).place_value(offset)
        if self.base:
            word |= self.base.place(Argument("register", argument.base))
        return word | self.bank.place_value(argument.bank) if self.bank else word


class BarriersField(Field):
    kind: Kind = "barriers"

    def numbers(self, word: int) -> list[int]:
        return [n for n in range(self.bits.width) if self.bits.read(word) >> n & 1]

    def show(self, word: int) -> str:
        return "{" + ",".join(map(str, reversed(self.numbers(word)))) + "}"

    def place(self, argument: Argument) -> int:
        if int(argument.value) >> self.bits.width:
            raise NvtargetError(f"barriers are numbered 0 to {self.bits.width - 1}")
        return self.bits.place(int(argument.value))
