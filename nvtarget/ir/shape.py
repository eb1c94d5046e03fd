"""Shapes: instructions with their register numbers, offsets and immediates left out.

A program has few distinct shapes, and equal ones are the same object, so an answer that was worked out
from a shape can be found again with one lookup. Forgetting a shape is harmless: its successor is a new
object, which no cache knows. Arguments are checked here, once for each shape.
"""

from __future__ import annotations

from functools import lru_cache

from ..errors import NvtargetError, require, require_all
from ..vocabulary import DataFile, DataType, Modifier, Op, SystemValue
from .syntax import check_subops

INTERNED = 1 << 15


class OperandShape:
    def __init__(
        self,
        file: DataFile,
        modifiers: Modifier,
        indirect: bool = False,
        zero: bool = False,
        system_value: SystemValue | None = None,
    ) -> None:
        self.file = file
        self.modifiers = require(modifiers, Modifier, "modifiers")
        self.indirect = indirect
        self.zero = zero
        self.system_value = system_value


class Shape:
    def __init__(
        self,
        op: Op,
        type: DataType,
        source_type: DataType,
        saturate: bool,
        guarded: bool,
        join: bool,
        subops: tuple[str, ...],
        result_count: int,
        *operands: OperandShape,
    ) -> None:
        self.op = require(op, Op, "op")
        self.type = require(type, DataType, "type")
        self.source_type = require(source_type, DataType, "source_type")
        self.saturate = require(saturate, bool, "saturate")
        self.guarded = guarded
        self.join = require(join, bool, "join")
        self.subops = require_all(subops, str, "subops")
        check_subops(op, subops)
        operands = require_all(operands, OperandShape, "the operands")
        self.results = operands[:result_count]
        self.sources = operands[result_count:]
        self.loads = op in (Op.LOAD, Op.MOV, Op.VFETCH) and bool(self.sources)
        if any(result.file is DataFile.IMMEDIATE or result.modifiers for result in self.results):
            raise NvtargetError("a result cannot be an immediate, or have modifiers")


intern_operand_shape = lru_cache(INTERNED)(OperandShape)
intern_shape = lru_cache(INTERNED)(Shape)


@lru_cache(INTERNED)
def intern_key(*parts: object) -> object:
    """One object for equal parts. An operand's key is its shape together with its offset or its value."""
    return object()
