"""Operands: registers, memory, immediates and special values."""

from __future__ import annotations

import math
import struct
from functools import lru_cache
from typing import Self

import attrs

from ..errors import NvtargetError, quoted, require, require_within
from ..vocabulary import DataFile, DataType, Modifier, SystemValue, modifier_words
from .node import Node
from .shape import OperandShape, intern_key, intern_operand_shape

REGISTER_LETTERS = {DataFile.GPR: "r", DataFile.PREDICATE: "p", DataFile.FLAGS: "c", DataFile.ADDRESS: "a"}
REGISTER_FILES = list(REGISTER_LETTERS)
MEMORY_LETTERS = {
    DataFile.MEMORY_CONST: "c",
    DataFile.SHADER_INPUT: "a",
    DataFile.SHADER_OUTPUT: "o",
    DataFile.MEMORY_GLOBAL: "g",
    DataFile.MEMORY_SHARED: "s",
    DataFile.MEMORY_LOCAL: "l",
    DataFile.MEMORY_BUFFER: "b",
}
COUNT_SUFFIXES = {1: "", 2: "d", 3: "t", 4: "q"}
FLOAT_FORMATS = {DataType.F16: "<e", DataType.F32: "<f", DataType.F64: "<d"}
PLAIN = Modifier(0)

_IMMEDIATE = DataFile.IMMEDIATE  # Looking up an enum member is slow.
_LARGEST = (1 << 32) - 1
_set = object.__setattr__


@attrs.frozen(repr=False)
class _Operand(Node):
    """`-x`, `abs(x)` and `~x` give the same operand with a modifier."""

    modifiers: Modifier = attrs.field(default=PLAIN, kw_only=True)
    # None in an immediate, which has no shape until an instruction gives it a type.
    _shape: OperandShape = attrs.field(init=False, eq=False)
    _key: object = attrs.field(init=False, eq=False)

    def with_modifiers(self, modifiers: Modifier) -> Self:
        return self if modifiers is self.modifiers else attrs.evolve(self, modifiers=modifiers)

    def __neg__(self) -> Self:
        return self.with_modifiers(self.modifiers ^ Modifier.NEG)

    def __abs__(self) -> Self:
        return self.with_modifiers(self.modifiers & ~Modifier.NEG | Modifier.ABS)

    def __invert__(self) -> Self:
        return self.with_modifiers(self.modifiers ^ Modifier.NOT)

    def __str__(self) -> str:
        return self._text(DataType.NONE)

    def _text(self, source_type: DataType) -> str:
        word = self._word(source_type)
        return word if self.modifiers is PLAIN else " ".join([*modifier_words(self.modifiers), word])

    def _word(self, source_type: DataType) -> str:
        raise NotImplementedError

    def _shape_as(self, source_type: DataType) -> OperandShape:
        return self._shape

    def _registers(self) -> tuple[Register, ...]:
        """The registers that the operand names."""
        return ()


@attrs.frozen(repr=False)
class Register(_Operand):
    """`count` consecutive registers, or with `half` ("l", "h", or "s" for either) half of one."""

    number: int
    file: DataFile = DataFile.GPR
    virtual: bool = attrs.field(default=False, kw_only=True)
    count: int = attrs.field(default=1, kw_only=True)
    half: str = attrs.field(default="", kw_only=True)

    def __attrs_post_init__(self) -> None:
        require_within(self.number, 0, _LARGEST, "a register's number")
        require_within(self.count, 1, 4, "a register's count")
        require(self.virtual, bool, "virtual")
        if require(self.file, DataFile, "file") not in REGISTER_LETTERS:
            raise NvtargetError(f"{self.file!r} holds no registers")
        if self.half not in (("", "l", "h", "s") if self.count == 1 else ("",)):
            raise NvtargetError(f'half is "l", "h" or "s", on a single register, not {quoted(self.half)}')
        _set(self, "_shape", intern_operand_shape(self.file, self.modifiers))
        _set(self, "_key", self._shape)

    def _word(self, source_type: DataType) -> str:
        suffix = self.half or COUNT_SUFFIXES[self.count]
        return f"{'%' if self.virtual else '$'}{REGISTER_LETTERS[self.file]}{self.number}{suffix}"

    def _registers(self) -> tuple[Register, ...]:
        return (self,)

    def _whole(self) -> tuple[Register, ...]:
        """Each whole register that this touches. A virtual one is a single value however wide it is."""
        if self.virtual:
            return (self.with_modifiers(PLAIN),)
        return _allocated(self.number, self.file, self.count)


def register_id(number: int, file: DataFile) -> int:
    """A register as a small integer, whose remainder by len(REGISTER_FILES) is the index of its file."""
    return number * len(REGISTER_FILES) + REGISTER_FILES.index(file)


@lru_cache(1 << 12)
def _allocated(first: int, file: DataFile, count: int) -> tuple[Register, ...]:
    return tuple(Register(first + n, file) for n in range(count))


@attrs.frozen(repr=False)
class Immediate(_Operand):
    """An integer or a float, which takes the width of its instruction's source type."""

    value: int | float = attrs.field(eq=lambda v: struct.pack("<d", v) if isinstance(v, float) else v)
    raw: bool = attrs.field(default=False, kw_only=True)
    spelling: str = attrs.field(default="", kw_only=True, eq=False)

    def __attrs_post_init__(self) -> None:
        value = self.value
        if isinstance(value, float) and not self.raw:
            key = intern_key(struct.pack("<d", value))  # As bytes, since 0.0 == -0.0 == 0.
        elif isinstance(value, int):
            lowest = 0 if self.raw else -1 << 63
            key = intern_key(require_within(value, lowest, (1 << 64) - 1, "an immediate"), self.raw)
        else:
            raise NvtargetError(f"an immediate is an int or a float, and raw bits an int: {quoted(value)}")
        require(self.modifiers, Modifier, "modifiers")
        _set(self, "_shape", None)
        _set(self, "_key", key)

    @classmethod
    def from_bits(cls, bits: int) -> Self:
        """Raw bits, which suit a source of any type."""
        return cls(bits, raw=True)

    @property
    def file(self) -> DataFile:
        return _IMMEDIATE

    def bits(self, type: DataType) -> int:
        """The encoding in a source of this type, before any modifiers."""
        if type.__class__ is not DataType:
            require(type, DataType, "type")
        value, width = self.value, 8 * type.size or 64
        if self.raw and value < 1 << width:
            return int(value)
        if value and not self.raw and isinstance(value, float) != type.is_float:
            kind = "a float" if type.is_float else "an integer"
            raise NvtargetError(f"a source of type {type.value} takes {kind} or raw bits, not {value!r}")
        if type.is_float and not self.raw:
            try:
                return int.from_bytes(struct.pack(FLOAT_FORMATS[type], value), "little")
            except OverflowError:
                pass
        elif -1 << width - 1 <= value < 1 << width:
            return int(value) % (1 << min(width, 64))
        raise NvtargetError(f"{self._word(DataType.NONE)} does not fit a source of type {type.value}")

    def _shape_as(self, source_type: DataType) -> OperandShape:
        return intern_operand_shape(_IMMEDIATE, self.modifiers, False, not self.bits(source_type))

    def _word(self, source_type: DataType) -> str:
        if self.spelling:
            return self.spelling
        if self.raw or (math.isnan(self.value) and source_type.is_float):
            bits = self.value if self.raw else self.bits(source_type)
            return f"0x{bits:0{2 * min(source_type.size, 8) or 8}x}"
        text = repr(float(self.value) if isinstance(self.value, float) else int(self.value))
        decimals = text.partition(".")[2]
        # Six places would be read as Mesa's lossy form.
        return text + "0" if len(decimals) == 6 and decimals.isdigit() else text


@attrs.frozen(repr=False)
class Memory(_Operand):
    """The place `index + offset` in a file. `second_index` picks the vertex, or adds to the bank."""

    file: DataFile
    offset: int = 0
    bank: int = attrs.field(default=0, kw_only=True)
    index: Register | Immediate | None = attrs.field(default=None, kw_only=True)
    second_index: Register | Immediate | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if require(self.file, DataFile, "file") not in MEMORY_LETTERS:
            raise NvtargetError(f"{self.file!r} is not memory")
        require_within(self.offset, -_LARGEST, _LARGEST, "an offset")
        if require_within(self.bank, 0, 255, "a bank") and self.file is not DataFile.MEMORY_CONST:
            raise NvtargetError("only constants have a bank")
        for index in (self.index, self.second_index):
            if isinstance(index, Immediate):
                index.bits(DataType.U64)
            if index is not None and (not isinstance(index, Register | Immediate) or index.modifiers):
                raise NvtargetError(f"an index is a plain register or an integer, not {quoted(index)}")
        _set(self, "_shape", intern_operand_shape(self.file, self.modifiers, self.index is not None))
        _set(self, "_key", intern_key(self._shape, self.offset))

    def _word(self, source_type: DataType) -> str:
        bank = self.bank if self.file is DataFile.MEMORY_CONST else ""
        outer = f"[{self.second_index}]" if self.second_index else ""
        inner = f"{self.index}{self.offset:+#x}" if self.index else f"{self.offset:#x}"
        return f"{MEMORY_LETTERS[self.file]}{bank}{outer}[{inner}]"

    def _registers(self) -> tuple[Register, ...]:
        return tuple([r for r in (self.index, self.second_index) if isinstance(r, Register)])


@attrs.frozen(repr=False)
class Special(_Operand):
    """One component of a system value, or a piece of thread state given by its name."""

    value: SystemValue | str
    index: int = 0

    def __attrs_post_init__(self) -> None:
        is_state = isinstance(self.value, str) and self.value.isidentifier() and self.value.isupper()
        system_value = None if is_state else require(self.value, SystemValue, "value")
        require_within(self.index, 0, 0 if is_state else 255, "index")
        _set(self, "_shape", intern_operand_shape(self.file, self.modifiers, False, False, system_value))
        _set(self, "_key", self._shape)

    @property
    def file(self) -> DataFile:
        return DataFile.THREAD_STATE if isinstance(self.value, str) else DataFile.SYSTEM_VALUE

    def _word(self, source_type: DataType) -> str:
        return f"ts[{self.value}]" if isinstance(self.value, str) else f"sv[{self.value.name}:{self.index}]"


Operand = Register | Memory | Immediate | Special
