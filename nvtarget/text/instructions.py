"""Reading one instruction, from the words of its line."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import attrs

from ..errors import Location, NvtargetError, nearest, quoted
from ..ir import Instruction, Operand, Texture
from ..ir.instruction import Parts, attributes_of, from_parts, parts_of
from ..ir.operands import PLAIN
from ..ir.printing import LABEL
from ..ir.shape import Attributes
from ..ops import FLOW_OPS, NUMBERED_SUBOP, SCALAR_TEXTURE_OPS, TEXTURE_OPS, signature
from ..vocabulary import Condition, DataType, Modifier, Op, Rounding, modifier_words
from .control import parse_cuassembler
from .operands import parse_operand, parse_register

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


@attrs.frozen(eq=False)
class _Head:
    """What a line says up to its type, and the index of the next word."""

    attributes: Attributes
    type: DataType
    end: int
    has_type: bool


def word_column(location: Location, index: int) -> int:
    """The column of a word, counting words from the location on; past the last, that of the line's end."""
    starts = [word.start() for word in re.compile(r"\S+").finditer(location.text, location.column - 1)]
    return 1 + (starts[index] if index < len(starts) else len(location.text) + 1)


def instruction_from(code: str, location: Location) -> Instruction:
    """The instruction in `code`, which stands at `location` and comes after any line number."""
    if len(location.text) > MAX_LINE:
        start = Location(location.file, location.line)
        raise NvtargetError(f"an instruction line is limited to {MAX_LINE:,} characters", start)
    control = None
    try:
        if code[0] == "[":
            first = code.split(None, 1)[0]
            control, code = parse_cuassembler(first), code[len(first) :]
        return from_parts(_body(code) if "%" in code else _repeated_body(code), control, location)
    except _WrongWord as error:
        message, at = error.args[0], error.args[1] + bool(control)
    except NvtargetError as error:
        message, at = error.message, 0
    raise NvtargetError(message, location._replace(column=word_column(location, at)))


def _body(code: str) -> Parts:
    # An empty word at the end, in place of any size, spares each step a test of the length.
    words = code.split()
    if words and words[-1] in SIZES:
        words[-1] = ""
    else:
        words.append("")
    at = 0
    try:
        for word in words:
            at += 1
            if word in TYPES:
                break
        head = _head(*words[:at])
        source_type, at = head.type, head.end
        tail: dict[str, Any] = {}
        if "exit" in code and at < len(words) - 1 and words[-2] == "exit":
            tail["exit"] = bool(words.pop(-2))
        if words[at] in _ROUNDINGS:
            tail["rounding"], at = _ROUNDINGS[words[at]], at + 1

        results: tuple[Operand, ...] = ()
        if (word := words[at]) == "{":
            while (word := words[at := at + 1]) != "}":
                results += (_result(word),)
            at += 1
        elif word[:1] in ("$", "%") and head.has_type:
            results, at = (parse_register(word),), at + 1
        elif word and head.has_type:
            results, at = () if word == "#" else (_result(word),), at + 1
        if words[at] in _CONDITIONS:
            tail["comparison"], at = _CONDITIONS[words[at]], at + 1
        if words[at] in TYPES:
            tail["source_type"] = source_type = TYPES[words[at]]
            at += 1

        sources = []
        while word := words[at]:
            if word in _MODIFIERS:
                first = at
                while words[at] in _MODIFIERS:
                    at += 1
                sources.append(_modified(source_type, *words[first : at + 1]))
            else:
                sources.append(parse_register(word) if word[0] in "$%" else parse_operand(word, source_type))
            at += 1
        return parts_of(_refined(head, **tail) if tail else head.attributes, results, tuple(sources))
    except NvtargetError as error:
        raise _WrongWord(error.message, at) from None


# Shaders repeat many of their lines, but only once registers are allocated.
_repeated_body = lru_cache(1 << 12)(_body)


@lru_cache(1 << 12)
def _refined(head: _Head, **fields: Any) -> Attributes:
    """The attributes, with what the line says after the type."""
    return attributes_of(attrs.evolve(from_parts(parts_of(head.attributes, (), ()), None, None), **fields))


def _result(word: str) -> Operand:
    if not word[:1].isalpha() and word[:1] not in ("$", "%"):
        raise NvtargetError(f"expected a result, {{ several }} or # for none, found {_found(word)}")
    return parse_operand(word, DataType.NONE)


@lru_cache(1 << 14)
def _modified(source_type: DataType, *words: str) -> Operand:
    """A source after its modifiers."""
    modifiers = PLAIN
    for word in words[:-1]:
        modifiers |= _MODIFIERS[word]
    if list(words[:-1]) != modifier_words(modifiers):
        raise NvtargetError("modifiers come at most once each, in the order not, sat, neg, abs")
    return parse_operand(words[-1], source_type, modifiers)


def _found(word: str) -> str:
    return quoted(word) if word else "the end of the line"


@lru_cache(1 << 12)
def _head(*head: str) -> _Head:
    words = [*head, *[""] * 5]
    fields: dict[str, Any] = {}
    at = 0
    try:
        if words[at] == "join" and (words[at + 1][:1] in ("$", "%") or _opens(words[at + 1])):
            fields["join"], at = True, at + 1
        inverted = words[at] == "not"
        if (inverted or words[at] in _CONDITIONS) and words[at + 1][:1] in ("$", "%"):
            fields["guard_condition"], at = _CONDITIONS.get(words[at]), at + 1
        if words[at][:1] in ("$", "%"):
            fields["guard"], at = parse_register(words[at], Modifier.NOT if inverted else PLAIN), at + 1
        if words[at] == "sat" and _opens(words[at + 1]):
            fields["saturate"], at = True, at + 1

        spelling = pair if (pair := f"{words[at]} {words[at + 1]}") in OPS else words[at]
        if spelling not in OPS:
            raise NvtargetError(f"expected an op, found {_found(spelling)}{nearest(spelling, OPS)}")
        op, at = OPS[spelling], at + len(spelling.split())

        while words[at] and words[at] not in TYPES:
            word = words[at]
            if word in signature(op).words or NUMBERED_SUBOP.fullmatch(word):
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
                slots, scalar = (int(match[1]), int(match[2])), spelling in SCALAR_TEXTURE_OPS
                fields["texture"] = Texture(word, *slots, words[mask], component=component, scalar=scalar)
                at = mask
            elif op in FLOW_OPS and (word == "exit" or not word.isalpha()):
                break
            else:
                hint = nearest(word, [*TYPES, *signature(op).words, "ftz"])
                raise NvtargetError(
                    f"expected a type such as f32 after {spelling}, found {_found(word)}{hint}"
                )
            at += 1
        if spelling in SCALAR_TEXTURE_OPS and "texture" not in fields:
            raise NvtargetError(f"expected a target, slots and a mask after {spelling}: 2D $r0 $s0 rgba")
        type, typed = TYPES.get(words[at], DataType.NONE), words[at] in TYPES
        return _Head(attributes_of(Instruction(op, type, **fields)), type, at + typed, typed)
    except NvtargetError as error:
        raise _WrongWord(error.message, at) from None


def _opens(word: str) -> bool:
    """Whether an instruction can begin with this word, which makes a `join` or `sat` before it a prefix."""
    return word in OPS or word in _CONDITIONS or word == "lop3"
