"""One instruction, between its word and its line in a listing."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from ..errors import NvtargetError, quoted
from .builder import NEGATED, build, with_offset
from .decoder import GROUP_BYTES, UNKNOWN, Decoded, decode, text_of
from .fields import PT, RZ, Argument, Kind
from .isa import PREFIXES, Flow, Trait, describe
from .variants import PHASES, variant_of

__all__ = ["Argument", "Decoded", "assemble", "build", "decode", "spell", "with_offset"]

_LONGEST = 4096
_INTEGER = r"(?:0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20})"
_REGISTER = r"R(?:Z|[0-9]{1,3})"
_INSTRUCTION = re.compile(
    r"(?:@(?P<negated>!?)P(?P<guard>[0-6T]) )?(?P<name>\.?\w+)(?P<modifiers>(?:\.\w+)*+)(?P<operands>[^^]*+)"
    r"(?P<exact>\^exact ?)?(?:\^(?P<hidden>0x[0-9a-f]{1,16}) ?)?(?:\^reuse:(?P<hidden_reuse>0x[0-9a-f]))?",
    re.ASCII,
)
_OPERAND = re.compile(
    rf"""(?P<integer>[-+]?0[xX][0-9a-fA-F]{{1,16}}\b)
       | (?P<nan>[-+]?[QS]NAN\b)
       | (?P<real>[-+]?(?:INF|[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)\b)
       | (?P<prefixes>[-~!]?\|?)(?:
           (?P<register>{_REGISTER})(?P<jump>[-+ ]{_INTEGER})?\b
         | P(?P<predicate>[0-9T])\b
         | (?:(?P<attribute>a)|c\[(?P<bank>{_INTEGER})\])?
           \[(?=[^]])(?P<base>{_REGISTER}\b)?\+?(?P<offset>-?{_INTEGER})?\])
       | \{{(?P<barriers>[0-9](?:,[0-9])*+)\}}""",
    re.VERBOSE | re.ASCII,
)
_SUFFIXES = re.compile(r"(?:\.\w+|\|)*+", re.ASCII)
_COMMA = re.compile(r",(?![0-9,]*+\})")  # One that is not inside DEPBAR's set.
_SPACE = re.compile(r" (?!\w)|(?<!\w) ")  # Any that does not part two words, as in BRX's `R4 0x10`.
_MARKS = {sign: mark for mark, sign in PREFIXES.items()}


def spell(word: int, reuse: int = 0, address: int = 0, labels: Mapping[int, str] | None = None) -> str:
    """nvdisasm's text, and after it the bits that this would lose, so that `assemble` gives all back."""
    text = text_of(word, reuse, address)
    variant = variant_of(word)
    # NVIDIA aims a branch to a group's first instruction at the control word before it. Mesa does not.
    is_exact = variant and variant.target and (address + variant.target.value(word)) % GROUP_BYTES == 0
    exact = " ^exact" if is_exact else ""
    plain_word, plain_reuse = assemble(text + exact, address)
    text = (text_of(word, reuse, address, labels) if labels else text) + exact
    if plain_word != word:
        text += f" ^{word ^ plain_word:#x}"
    if plain_reuse != reuse:
        text += f" ^reuse:{reuse ^ plain_reuse:#x}"
    return text


def assemble(text: str, address: int = 0, labels: Mapping[str, int] | None = None) -> tuple[int, int]:
    """The word of one instruction, and the reuse flags that its text shows."""
    if len(text) > _LONGEST:
        raise NvtargetError(f"an instruction is limited to {_LONGEST} characters")
    parts = _INSTRUCTION.fullmatch(" ".join(text.split()).removesuffix(";").rstrip())
    if not parts:
        raise NvtargetError(f"cannot read the instruction {quoted(text.strip())}")
    operands = _SPACE.sub("", parts["operands"])
    if parts["name"] == UNKNOWN:
        if parts["guard"] or parts["modifiers"] or not re.fullmatch("0x[0-9a-fA-F]{1,16}", operands):
            raise NvtargetError(f"{UNKNOWN} takes one word in hexadecimal, and nothing else")
        word, reuse = int(operands, 16), 0
    else:
        arguments = [_argument(text, labels or {}) for text in _COMMA.split(operands)] if operands else []
        word, reuse = _instruction(parts, arguments, address)
    return word ^ int(parts["hidden"] or "0", 16), reuse ^ int(parts["hidden_reuse"] or "0", 16)


def _instruction(parts: re.Match[str], arguments: list[Argument], address: int) -> tuple[int, int]:
    guard = _number(parts["guard"] or "T") + (NEGATED if parts["negated"] else 0)
    modifiers, phase = parts["modifiers"].split(".")[1:], 0
    mnemonic = describe(parts["name"])
    if mnemonic and arguments:
        last = arguments[-1]
        if Trait.TEXTURE in mnemonic.traits and modifiers and modifiers[-1] in PHASES:
            phase = PHASES.index(modifiers.pop())
        elif mnemonic.flow is Flow.INDIRECT and last.kind == "register":
            arguments[-1] = last._replace(kind="jump", value=0, base=int(last.value))
        elif mnemonic.is_relative and last.kind == "number" and not isinstance(last.value, str):
            skipped = 8 if last.value % GROUP_BYTES == 8 and not parts["exact"] else 0  # See `spell`.
            arguments[-1] = last._replace(value=last.value - skipped)
    word, reuse = build(parts["name"], modifiers, arguments, guard, address)
    return word, reuse | phase


def _integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def _number(register: str) -> int:
    """The number of a register or a predicate, from the text after its letter."""
    return {"Z": RZ, "T": PT}.get(register) or int(register)


def _argument(text: str, labels: Mapping[str, int]) -> Argument:
    label = text.removeprefix("`(").removesuffix(")")
    if label in labels:
        return Argument("number", labels[label])
    if text.startswith("`("):
        raise NvtargetError(f"there is no label {quoted(label)}")
    parts = _OPERAND.match(text)
    if not parts or not _SUFFIXES.fullmatch(text, parts.end()):
        if not re.fullmatch(r"[\w.]+", text):
            raise NvtargetError(f"cannot read the operand {quoted(text)}")
        return Argument("word", text)
    prefixes, suffixes = parts["prefixes"] or "", text[parts.end() :]
    if prefixes.count("|") != suffixes.count("|"):
        raise NvtargetError(f"the bars of {quoted(text)} do not pair")
    marks = (*map(_MARKS.__getitem__, prefixes), *suffixes.replace("|", "").split(".")[1:])
    if parts["jump"]:
        return Argument("jump", _integer(parts["jump"]), marks, base=_number(parts["register"][1:]))
    if parts["register"]:
        return Argument("register", _number(parts["register"][1:]), marks)
    if parts["predicate"]:
        return Argument("predicate", _number(parts["predicate"]), marks)
    if parts["integer"]:
        return Argument("number", _integer(parts["integer"]), marks)
    if parts["real"] and "INF" not in text and math.isinf(float(parts["real"])):
        raise NvtargetError(f"{quoted(text)} is too large for a float")
    if parts["real"] or parts["nan"]:
        return Argument("number", parts["nan"] or float(parts["real"]), marks)
    if parts["barriers"]:
        return Argument("barriers", sum({1 << int(n) for n in parts["barriers"].split(",")}), marks)
    kind: Kind = "constant" if parts["bank"] else "attribute" if parts["attribute"] else "memory"
    base = _number((parts["base"] or "RZ")[1:])
    return Argument(kind, _integer(parts["offset"] or "0"), marks, base, _integer(parts["bank"] or "0"))
