"""Reading one instruction, from the words of its line."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from ..errors import Location, NvtargetError, nearest, quoted
from ..ir import Instruction, Operand, Register, Texture
from ..ir.operands import PLAIN
from ..ir.syntax import FLOW_OPS, LABEL, SCALAR_TEXTURE_OPS, TEXTURE_OPS, is_subop, subop_words
from ..vocabulary import Condition, DataType, Modifier, Op, Rounding, modifier_words
from .control import parse_cuassembler
from .operands import parse_operand

MAX_LINE = 4096
OPS = {op.value: op for op in Op} | SCALAR_TEXTURE_OPS
TYPES = {type.value: type for type in DataType}
SIZES = frozenset(["(0)", "(4)", "(8)", "(16)"])

_CONDITIONS = {condition.value: condition for condition in Condition}
_ROUNDINGS = {rounding.value: rounding for rounding in Rounding}
_MODIFIERS = {modifier_words(modifier)[0]: modifier for modifier in Modifier}
_TEXTURE_SLOTS = re.compile(r"\$r(-?[0-9]{1,5}) \$s(-?[0-9]{1,5})")
_POST_MULTIPLY = re.compile(r"x2\^(-?[0-9]{1,2})")


class _WrongWord(Exception):
    """A message, and the index of the word that it is about."""


def word_span(text: str, column: int, index: int) -> tuple[int, int]:
    """The first column and the width of a word, counting words from `column` on."""
    spans = [match.span() for match in re.compile(r"\S+").finditer(text, column - 1)]
    start, end = spans[index] if index < len(spans) else (len(text.rstrip()) + 1,) * 2
    return start + 1, end - start


def instruction_from(words: list[str], location: Location) -> Instruction:
    """The instruction in `words`, which stand at `location` and come after any line number."""
    if len(location.text) > MAX_LINE:
        start = Location(location.file, location.line)
        raise NvtargetError(f"an instruction line is limited to {MAX_LINE:,} characters", start)
    try:
        return _instruction(words, location)
    except _WrongWord as error:
        message, index = error.args
        column, _ = word_span(location.text, location.column, index)
        raise NvtargetError(message, Location(location.file, location.line, column, location.text)) from None


def _instruction(words: list[str], location: Location) -> Instruction:
    end = len(words) - (words[-1] in SIZES)
    at = start = int(words[0][0] == "[")
    try:
        control = parse_cuassembler(words[0]) if start else None
    except NvtargetError as error:
        raise _WrongWord(error.message, 0) from None
    while at < end and words[at] not in TYPES:
        at += 1
    op, type, fields, at, typed = _head(start, *words[start : at + 1 if at < end else end])

    # An empty word at the end spares each step a test of the length.
    ends_program = at < end and words[end - 1] == "exit"
    end -= ends_program
    words = [*words[:end], ""]
    results: list[Operand] = []
    sources: list[Operand] = []
    try:
        if words[at] in _ROUNDINGS:
            fields, at = fields | {"rounding": _ROUNDINGS[words[at]]}, at + 1
        if words[at] == "{":
            while words[at := at + 1] != "}":
                results.append(_result(words[at], "a result or }"))
            at += 1
        elif typed and words[at]:
            if words[at] != "#":
                results.append(_result(words[at], "a result, or # for none"))
            at += 1
        if words[at] in _CONDITIONS:
            fields, at = fields | {"comparison": _CONDITIONS[words[at]]}, at + 1
        source_type = type
        if words[at] in TYPES:
            source_type, at = TYPES[words[at]], at + 1
        while word := words[at]:
            if word in _MODIFIERS:
                operand, at = _modified(words, at, source_type)
                sources.append(operand)
            else:
                sources.append(parse_operand(word, source_type))
            at += 1
        at = start
        return Instruction(
            op,
            type,
            results,
            sources,
            source_type=source_type,
            exit=ends_program,
            control=control,
            location=location,
            **fields,
        )
    except NvtargetError as error:
        raise _WrongWord(error.message, at) from None


def _result(word: str, expected: str) -> Operand:
    if not word[:1].isalpha() and word[:1] not in ("$", "%"):
        raise NvtargetError(f"expected {expected}, found {_found(word)}")
    return parse_operand(word, DataType.NONE)


def _modified(words: list[str], at: int, source_type: DataType) -> tuple[Operand, int]:
    """The source whose modifiers begin at `at`, and the index of its last word."""
    first = at
    while words[at] in _MODIFIERS:
        at += 1
    try:
        return parse_operand(words[at], source_type, _modifiers(*words[first:at])), at
    except NvtargetError as error:
        raise _WrongWord(error.message, at) from None


@lru_cache(64)
def _modifiers(*words: str) -> Modifier:
    modifiers = PLAIN
    for word in words:
        modifiers |= _MODIFIERS[word]
    if list(words) != modifier_words(modifiers):
        raise NvtargetError("modifiers come at most once each, in the order not, sat, neg, abs")
    return modifiers


def _found(word: str) -> str:
    return quoted(word) if word else "the end of the line"


@lru_cache(1 << 12)
def _head(start: int, *head: str) -> tuple[Op, DataType, dict[str, Any], int, bool]:
    """Everything up to the type: op, type, other fields, the next word's index, and whether it has a type."""
    words = [*[""] * start, *head, *[""] * 5]
    fields: dict[str, Any] = {}
    at = start
    try:
        if words[at] == "join" and (words[at + 1][:1] in ("$", "%") or _opens(words[at + 1])):
            fields["join"], at = True, at + 1
        inverted = words[at] == "not"
        if (inverted or words[at] in _CONDITIONS) and words[at + 1][:1] in ("$", "%"):
            fields["guard_condition"], at = _CONDITIONS.get(words[at]), at + 1
        if words[at][:1] in ("$", "%"):
            guard = parse_operand(words[at], DataType.NONE, Modifier.NOT if inverted else PLAIN)
            assert isinstance(guard, Register)
            fields["guard"], at = guard, at + 1
        if words[at] == "sat" and _opens(words[at + 1]):
            fields["saturate"], at = True, at + 1

        spelling = pair if (pair := f"{words[at]} {words[at + 1]}") in OPS else words[at]
        if spelling not in OPS:
            raise NvtargetError(f"expected an op, found {_found(spelling)}{nearest(spelling, OPS)}")
        op, at = OPS[spelling], at + len(spelling.split())

        while words[at] and words[at] not in TYPES:
            word = words[at]
            if is_subop(op, word):
                fields["subops"] = (*fields.get("subops", ()), word)
            elif word in ("ftz", "dnz"):
                fields[word] = True
            elif match := _POST_MULTIPLY.fullmatch(word):
                fields["post_multiply"] = int(match[1])
            elif op in FLOW_OPS and "target" not in fields and LABEL.fullmatch(word):
                fields["target"] = word
            elif op in TEXTURE_OPS and (match := _TEXTURE_SLOTS.fullmatch(" ".join(words[at + 1 : at + 3]))):
                component = words[at + 3] if len(words[at + 3]) == 1 else ""
                mask = at + 3 + bool(component)
                slots, scalar = map(int, match.groups()), spelling in SCALAR_TEXTURE_OPS
                fields["texture"] = Texture(word, *slots, words[mask], component=component, scalar=scalar)
                at = mask
            elif op in FLOW_OPS and not word.isalpha():
                return op, DataType.NONE, fields, at, False
            elif op in FLOW_OPS and word == "exit":
                break
            else:
                hint = nearest(word, [*TYPES, *subop_words(op), "ftz"])
                raise NvtargetError(
                    f"expected a type such as f32 after {spelling}, found {_found(word)}{hint}"
                )
            at += 1
        if spelling in SCALAR_TEXTURE_OPS and "texture" not in fields:
            raise NvtargetError(f"expected a target, slots and a mask after {spelling}: 2D $r0 $s0 rgba")
    except NvtargetError as error:
        raise _WrongWord(error.message, at) from None
    typed = words[at] in TYPES
    return op, TYPES.get(words[at], DataType.NONE), fields, at + typed, typed


def _opens(word: str) -> bool:
    """Whether an instruction can begin with this word, which makes a `join` or `sat` before it a prefix."""
    return word in OPS or word in _CONDITIONS or word == "lop3"
