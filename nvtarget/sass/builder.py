"""From a mnemonic, its modifiers and its operands to a word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from ..errors import NvtargetError, nearest, quoted
from .fields import PT, Argument, Choice, Field, Kind, Option, TargetField
from .isa import GUARD_SHIFT, Form, Operand, describe, mnemonics
from .variants import variant_of

NEGATED = 8  # Added to the number of a guard.


class _Shape(NamedTuple):
    """An argument without its numbers."""

    kind: Kind
    marks: tuple[str, ...]
    word: object


class Plan(NamedTuple):
    """A form that suits some modifiers and shapes: the bits that they settle, and where the numbers go."""

    form: Form
    bits: int
    mask: int
    fields: list[tuple[int, Field]]  # With the position of the argument.
    reuse: int


def build(
    mnemonic: str, modifiers: Sequence[str], arguments: Sequence[Argument], guard: int = PT, address: int = 0
) -> tuple[int, int]:
    """An instruction's word, and the reuse flags of the arguments that are marked `reuse`."""
    faults = []
    for plan in plans_for(mnemonic, modifiers, arguments):
        try:
            return fill(plan, arguments, guard, address), plan.reuse
        except NvtargetError as fault:
            faults.append(fault)
    raise NvtargetError(f"in {mnemonic}, {faults[-1].message}")


def plans_for(mnemonic: str, modifiers: Sequence[str], arguments: Sequence[Argument]) -> list[Plan]:
    """The forms that suit, whatever the numbers. The order of modifiers matters only if two share a word."""
    shapes = tuple([(a.kind, a.marks, a.value if a.kind == "word" else None) for a in arguments])
    return _plans(mnemonic, tuple(modifiers), shapes)


def with_offset(word: int, offset: int) -> int:
    """A relative branch with another offset."""
    variant = variant_of(word)
    if not variant or not variant.target:
        raise NvtargetError(f"{word:#018x} is not a relative branch")
    return word & ~variant.target.mask | variant.target.place_value(offset)


def fill(plan: Plan, arguments: Sequence[Argument], guard: int, address: int) -> int:
    """The word for the numbers of some arguments. Their marks are in the plan already."""
    form, word, settled, fields, _ = plan
    for position, field in fields:
        argument = arguments[position]
        if isinstance(field, TargetField) and not isinstance(argument.value, str):
            bits = field.place_value(argument.value - address - 8)
        else:
            bits = field.place(argument)
        if (word ^ bits) & settled & field.mask:
            raise NvtargetError(f"operand {position + 1} does not go with the other operands and modifiers")
        word |= bits
        settled |= field.mask
    if form.refused and form.refuses(word):
        raise NvtargetError("these operands and modifiers do not go together")
    if form.mnemonic.guarded:
        return word | guard << GUARD_SHIFT
    if guard != PT:
        raise NvtargetError("there can be no guard")
    return word


@lru_cache(1 << 12)
def _plans(name: str, modifiers: tuple[str, ...], shapes: tuple[_Shape, ...]) -> list[Plan]:
    mnemonic = describe(name)
    if not mnemonic:
        raise NvtargetError(
            f"{quoted(name)} is no instruction of Maxwell or Pascal{nearest(name, mnemonics())}"
        )
    parts = [part for modifier in modifiers for part in modifier.split(".")]
    suited = [(form, asked) for form in mnemonic.forms if (asked := _ask(form.modifiers, parts)) is not None]
    plans = [_plan(form, asked, [_Shape(*shape) for shape in shapes]) for form, asked in suited]
    if not any(plans):
        if shapes and shapes[-1][0] == "word" and mnemonic.is_relative:
            raise NvtargetError(f"there is no label {quoted(shapes[-1][2])}")
        forms = [form for form, _ in suited] or mnemonic.forms
        wrong = "operands" if suited else "modifiers"
        syntax = "; ".join(list(dict.fromkeys(form.syntax for form in forms))[:4])
        raise NvtargetError(f"{mnemonic.name} has no form with these {wrong}. It has: {syntax}")
    return list(filter(None, plans))


def _ask(choices: Sequence[Choice], parts: Sequence[str]) -> list[tuple[Choice, str]] | None:
    """Give each choice the first of the words that it has, or else "". None if any is left over."""
    asked, rest = [], "".join(f".{part}" for part in parts) + "."
    for choice in choices:
        found = [
            (rest.find(f".{o.word}."), -len(o.word), o.word) for o in choice.options if f".{o.word}." in rest
        ]
        word = min(found)[2] if found else ""
        if not word and all(option.shown for option in choice.options):
            return None
        asked.append((choice, word))
        rest = rest.replace(f".{word}.", ".", 1)
    return asked if rest == "." else None


def _suits(operand: Operand, shape: _Shape) -> bool:
    if isinstance(operand.field, Choice):
        return shape.kind == "word" and not shape.marks
    return shape.kind == operand.field.kind


def _plan(form: Form, asked: list[tuple[Choice, str]], shapes: list[_Shape]) -> Plan | None:
    bits, mask, reuse, position = form.bits | form.usual, form.mask, 0, 0
    fields = []
    for index, operand in enumerate(form.operands):
        field = operand.field
        given = shapes[position] if position < len(shapes) and _suits(operand, shapes[position]) else None
        if not given and not operand.optional:
            return None
        marks = list(given.marks) if given else []
        if "reuse" in marks and index in form.slots:
            marks.remove("reuse")
            reuse |= 1 << form.slots[index]
        if (asked_marks := _ask(operand.marks, marks)) is None:
            return None
        asked = asked + asked_marks
        if isinstance(field, Choice):
            asked.append((field, str(given.word) if given else ""))
        elif given:
            fields.append((position, field))
        else:
            bits, mask = bits | field.bits.place(field.default), mask | field.mask
        position += given is not None
    if position < len(shapes) or (chosen := _choose(form, asked)) is None:
        return None
    return Plan(form, bits | chosen, mask, fields, reuse)


def _choose(form: Form, asked: list[tuple[Choice, str]]) -> int | None:
    """Bits that give each choice its word. Choices may share bits, and several options may have one word."""
    candidates = [
        [o for o in choice.options if o.word == word or not (word or o.shown)] for choice, word in asked
    ]
    for options in product(*candidates):
        bits = reduce(or_, (option.bits for option in options), form.bits)
        found = [choice.read(bits) for choice, _ in asked]
        if bits & form.mask == form.bits and all(map(_same_bits, options, found)):
            return bits
    return None


def _same_bits(option: Option, other: Option | None) -> bool:
    return other is not None and (option.mask, option.bits) == (other.mask, other.bits)
