"""What a rule can know: the question put to it, and the facts that follow from the question.

A question holds shapes, never numbers, and is the key under which its answer is kept. The few facts that
need an offset or an immediate get them separately, as `Numbers`. So no cache can hide a fact from a rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from itertools import product
from typing import Any, NamedTuple

from ..ir import Immediate, Instruction, Memory, Operand
from ..ir.operands import MEMORY_LETTERS, PLAIN
from ..ir.shape import OperandShape, Shape
from ..ir.syntax import NUMBERED_SUBOP, SCALAR_TEXTURE_OPS, SUBOP_WORDS
from ..vocabulary import DataFile, DataType, Modifier, Op, OpClass, Stage, SystemValue, modifier_words
from .matrix import TRAITS, Row


class Question(NamedTuple):
    """Each query fills in the parts that it has."""

    row: Row | None = None
    insn: Shape | None = None
    slot: int | None = None
    value: OperandShape | None = None
    size: int | None = None
    stage: Stage | None = None
    mod: Modifier | None = None
    dtype: DataType | None = None
    file: DataFile | None = None
    next: Question | None = None
    # Facts that the asker has worked out, as (name, value).
    given: tuple[tuple[str, object], ...] = ()


class Numbers(NamedTuple):
    insn: Instruction | None = None
    value: int | None = None
    # What insnCanLoadOffset would add to the offset of the source in question.
    delta: int = 0


def number_of(operand: Operand, source_type: DataType) -> int | None:
    """An operand's offset, or its bits."""
    if isinstance(operand, Immediate):
        return operand.bits(source_type)
    return operand.offset if isinstance(operand, Memory) else None


class Seen(NamedTuple):
    """An operand as a rule sees it."""

    shape: OperandShape
    slot: int
    size: int
    number: Any


def see(name: str | int, question: Any, numbers: Numbers) -> Seen | None:
    """The operand of this name, or the source of this index, if there is one."""
    if name == "value":
        return Seen(question.value, question.slot, question.size, numbers.value)
    shape, insn, is_result = question.insn, numbers.insn, name == "dst0"
    slot = name if isinstance(name, int) else question.slot if name == "here" else int(name[-1])
    shapes, type = (shape.results, shape.type) if is_result else (shape.sources, shape.source_type)
    if slot >= len(shapes):
        return None
    number = number_of((insn.results if is_result else insn.sources)[slot], type) if insn else None
    if number is not None and name == "here":
        number += numbers.delta
    return Seen(shapes[slot], slot, type.size, number)


OPERANDS = ["value", "here", "src0", "src1", "src2", "dst0"]


class Domain:
    """The values that a fact can have. A table may write any of a value's names, in any case."""

    def __init__(
        self, what: str, labels: Mapping[Any, str], aliases: Mapping[str, Any] | None = None
    ) -> None:
        self.what, self.labels = what, labels
        self.names = {label.lower(): value for value, label in labels.items()} | dict(aliases or {})

    @classmethod
    def of_words(cls, what: str, words: Iterable[str]) -> Domain:
        return cls(what, {word: word for word in words})

    @classmethod
    def of_enum(cls, what: str, kind: type[Enum], prefix: str, *, capitals: bool) -> Domain:
        names = {name.lower(): m for m in kind for name in (m.value, m.name, prefix + m.name)}
        return cls(what, {m: m.name if capitals else m.value for m in kind}, names)


YES_NO = Domain("answer", {True: "yes", False: "no"}, {"true": True, "false": False})
OPS = Domain.of_enum("op", Op, "OP_", capitals=True)
OPS.names |= SCALAR_TEXTURE_OPS
TYPES = Domain.of_enum("type", DataType, "TYPE_", capitals=True)
CLASSES = Domain.of_enum("class", OpClass, "OPCLASS_", capitals=False)
FILES = Domain.of_enum("file", DataFile, "FILE_", capitals=False)
STAGES = Domain.of_enum("stage", Stage, "", capitals=False)
SYSTEM_VALUES = Domain.of_enum("system value", SystemValue, "SV_", capitals=False)
_MODIFIERS = Domain.of_words("modifier", modifier_words(~PLAIN))
_SUBOPS = Domain.of_words("sub-op", [*sorted(SUBOP_WORDS - {"h0", "h1"}), "h1_src0", "h1_src1"])
_FORMS = Domain.of_words("form", map("".join, product("raci", repeat=3)))


class Fact(NamedTuple):
    """How to find a fact, and its values: those of `domain`, or else numbers."""

    get: Callable[[Any], Any]
    domain: Domain | None = None
    # A set of values, which matches if any of them does.
    several: bool = False
    # For a fact that comes from an operand's number: the files that have it.
    number_of: frozenset[DataFile] = frozenset()


_FORM_LETTERS = {
    DataFile.SHADER_INPUT: "a",
    DataFile.MEMORY_SHARED: "a",
    DataFile.MEMORY_CONST: "c",
    DataFile.IMMEDIATE: "i",
}


def form(question: Any) -> str:
    """A letter for each source in the matrix, with the value in its place if there is one."""
    sources = list(question.insn.sources)
    if question.value:
        sources[question.slot] = question.value
    letters = [_FORM_LETTERS.get(source.file, "r") for source in sources[: len(question.row.info.sources)]]
    return "".join(letters[:3]).ljust(3, "r")


def _listed(question: Any) -> bool:
    sources = question.row.info.sources
    if question.slot >= len(sources):
        return False
    files, modifiers = sources[question.slot]
    return question.value.file in files if question.value else question.mod in modifiers


def _subops(question: Any) -> list[str]:
    words = question.insn.subops
    halves = [word for word in words if word in ("h0", "h1")]
    return [*words, *[f"{half}_src{slot}" for slot, half in enumerate(halves)]]


def _subop_number(question: Any) -> int:
    return next((int(m[1]) for m in map(NUMBERED_SUBOP.fullmatch, question.insn.subops) if m), 0)


def _same_file(question: Any) -> bool:
    first, second = question.insn.sources, question.next.insn.sources
    return bool(first and second) and first[0].file is second[0].file


def _has_flags(operands: tuple[OperandShape, ...]) -> bool:
    return any(operand.file is DataFile.FLAGS for operand in operands)


def _element(operand: Seen) -> float:
    if not operand.size:
        return float(operand.number and operand.number * float("inf"))
    return -float(-operand.number // operand.size)


def _given(name: str, domain: Domain | None = None) -> Fact:
    return Fact(lambda question: dict(question.given)[name], domain)


OP_FACTS = {
    "op": Fact(lambda q: q.row.info.op, OPS),
    "class": Fact(lambda q: q.row.info.op_class, CLASSES),
    "trait": Fact(lambda q: q.row.traits, Domain.of_words("trait", TRAITS), several=True),
}
INSTRUCTION_FACTS = {
    "dtype": Fact(lambda q: q.insn.type if q.insn else q.dtype, TYPES),
    "stype": Fact(lambda q: q.insn.source_type, TYPES),
    "subop": Fact(_subops, _SUBOPS, several=True),
    "subop_number": Fact(_subop_number),
    "saturate": Fact(lambda q: q.insn.saturate, YES_NO),
    "predicated": Fact(lambda q: q.insn.guarded, YES_NO),
    "join": Fact(lambda q: q.insn.join, YES_NO),
    "sets_flags": Fact(lambda q: _has_flags(q.insn.results), YES_NO),
    "reads_flags": Fact(lambda q: _has_flags(q.insn.sources), YES_NO),
    "missing_sources": Fact(lambda q: len(q.insn.sources) < len(q.row.info.sources), YES_NO),
}
FACTS = {
    **OP_FACTS,
    **INSTRUCTION_FACTS,
    "slot": Fact(lambda q: q.slot),
    "stage": Fact(lambda q: q.stage, STAGES),
    "mod": Fact(lambda q: modifier_words(q.mod), _MODIFIERS, several=True),
    "file": Fact(lambda q: q.file, FILES),
    "listed": Fact(_listed, YES_NO),
    "form": Fact(form, _FORMS),
    "same_class": Fact(lambda q: q.row.info.op_class is q.next.row.info.op_class, YES_NO),
    "same_file": Fact(_same_file, YES_NO),
    "sysval": _given("sysval", SYSTEM_VALUES),
    **{name: _given(name, YES_NO) for name in ("dependent", "tied", "barrier", "written")},
    **{name: _given(name) for name in ("index", "exponent", "count", "latency", "builtin")},
}

_MEMORY, _IMMEDIATE = frozenset(MEMORY_LETTERS), frozenset([DataFile.IMMEDIATE])
OPERAND_FACTS = {
    "file": Fact(lambda o: o.shape.file, FILES),
    "slot": Fact(lambda o: o.slot),
    "size": Fact(lambda o: o.size),
    "indirect": Fact(lambda o: o.shape.indirect, YES_NO),
    "zero": Fact(lambda o: o.shape.zero, YES_NO),
    "mod": Fact(lambda o: modifier_words(o.shape.modifiers), _MODIFIERS, several=True),
    "sysval": Fact(lambda o: o.shape.system_value, SYSTEM_VALUES),
    "offset": Fact(lambda o: o.number, number_of=_MEMORY),
    "element": Fact(_element, number_of=_MEMORY),
    "bits": Fact(lambda o: o.number, number_of=_IMMEDIATE),
    "s32": Fact(lambda o: (o.number + (1 << 31)) % (1 << 32) - (1 << 31), number_of=_IMMEDIATE),
}
