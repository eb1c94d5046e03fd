"""Control codes in the notations of CuAssembler, maxas and envytools, and packed into words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

import attrs

from ..errors import NvtargetError, quoted, require
from ..ir import ControlCode
from ..ir.control import BARRIERS, CODE_BITS, NO_BARRIER

_CUASSEMBLER = r"\[?B([0-9-]{6}):R([0-9-]):W([0-9-]):([Y-]):S([0-9]{1,2})\]?"
_MAXAS = r"(--|[0-9a-fA-F]{1,2}):([0-9-]):([0-9-]):([Y-]):([0-9a-fA-F])"
_ENVYTOOLS = r"\(\s*((?:(?:yl|(?:st|wr|rd|wt|ru)\s+(?:0x[0-9a-fA-F]{1,8}|[0-9]{1,8}))(?:\s+|(?=\))))*)\)"
# Each field's first bit and its width.
_ENVYTOOLS_FIELDS = {"st": (0, 4), "yl": (4, 1), "wr": (5, 3), "rd": (8, 3), "wt": (11, 6), "ru": (17, 4)}
_CODES_IN_A_WORD = 3


@lru_cache(1 << 12)
def parse_cuassembler(text: str) -> ControlCode:
    match = re.fullmatch(_CUASSEMBLER, text)
    if not match or text.startswith("[") != text.endswith("]"):
        raise NvtargetError(f"expected a control code such as [B0-2---:R3:W1:Y:S06], found {quoted(text)}")
    wait, read, write, yields, stall = match.groups()
    code = ControlCode(
        int(stall),
        yields=yields == "Y",
        write_barrier=None if write == "-" else int(write),
        read_barrier=None if read == "-" else int(read),
        wait=[int(mark) for mark in wait if mark != "-"],
    )
    if any(mark not in ("-", str(place)) for place, mark in enumerate(wait)):
        raise NvtargetError(f"each barrier to wait for has its own place, as in B012345, not B{wait}")
    return code


def parse_control(text: str) -> tuple[ControlCode, ...]:
    """One code in any notation or as a number, or the three codes of a 64-bit control word."""
    text = require(text, str, "text").strip()
    if text.startswith(("[", "B")) and ":" in text:
        return (parse_cuassembler(text),)
    if match := re.fullmatch(_MAXAS, text):
        return (_parse_maxas(*match.groups()),)
    if re.fullmatch(rf"(?:sched\s*)?(?:{_ENVYTOOLS}\s*){{1,{_CODES_IN_A_WORD}}}", text):
        return tuple(map(_parse_envytools, re.findall(_ENVYTOOLS, text)))
    if match := re.fullmatch(r"0[xX]([0-9a-fA-F]{1,16})|([0-9a-fA-F]{16})|([0-9]{1,20})", text):
        digits = match[1] or match[2] or ""
        bits = int(digits, 16) if digits else int(match[3])
        if bits >> CODE_BITS * _CODES_IN_A_WORD:
            raise NvtargetError(f"{text} is no control word: its three codes end at bit 62")
        count = _CODES_IN_A_WORD if bits >> CODE_BITS or len(digits) == 16 else 1
        return tuple(ControlCode.from_bits((bits >> n * CODE_BITS) % (1 << CODE_BITS)) for n in range(count))
    raise NvtargetError(
        "expected a control code such as 0x102, [B------:R1:W0:Y:S02], --:2:1:Y:2 or (st 0x2 wr 0x0 rd 0x1), "
        f"or a 64-bit control word, found {quoted(text)}"
    )


def _parse_maxas(wait: str, read: str, write: str, yields: str, stall: str) -> ControlCode:
    mask = 0 if wait == "--" else int(wait, 16)
    if mask >> BARRIERS or any(b != "-" and not 1 <= int(b) <= BARRIERS for b in (read, write)):
        raise NvtargetError(f"maxas numbers the barriers from 1 to {BARRIERS}, and their mask ends at 3f")
    return attrs.evolve(
        ControlCode.from_bits(mask << _ENVYTOOLS_FIELDS["wt"][0]),
        stall=int(stall, 16),
        yields=yields == "Y",
        write_barrier=None if write == "-" else int(write) - 1,
        read_barrier=None if read == "-" else int(read) - 1,
    )


def _parse_envytools(text: str) -> ControlCode:
    given = re.findall(r"(yl|st|wr|rd|wt|ru)(?:\s+(0x\w+|[0-9]+))?", text)
    if len(dict(given)) < len(given):
        raise NvtargetError(f"a field is given twice in ({text})")
    values = {"wr": NO_BARRIER, "rd": NO_BARRIER}
    values |= {name: int(number or "1", 16 if "x" in number else 10) for name, number in given}
    for name, value in values.items():
        if value >> _ENVYTOOLS_FIELDS[name][1]:
            raise NvtargetError(f"{name} has {_ENVYTOOLS_FIELDS[name][1]} bits, too few for {value:#x}")
    return ControlCode.from_bits(sum(value << _ENVYTOOLS_FIELDS[name][0] for name, value in values.items()))


def notations(code: ControlCode) -> dict[str, str]:
    """The code in each notation. Only the bits and envytools show reuse flags."""
    fields = {
        name: code.bits >> first & (1 << width) - 1 for name, (first, width) in _ENVYTOOLS_FIELDS.items()
    }
    envytools = [
        "yl" if name == "yl" else f"{name} {value:#x}"
        for name, value in fields.items()
        if name == "st" or value != (NO_BARRIER if name in ("wr", "rd") else 0)
    ]
    wait = f"{fields['wt']:02x}" if code.wait else "--"
    read, write = ("-" if b is None else b + 1 for b in (code.read_barrier, code.write_barrier))
    return {
        "bits": f"{code.bits:#x}",
        "cuassembler": str(code),
        "maxas": f"{wait}:{read}:{write}:{'Y' if code.yields else '-'}:{code.stall:x}",
        "envytools": f"({' '.join(envytools)})",
    }


def pack_word(codes: Sequence[ControlCode]) -> str | None:
    """The control word, if there are codes enough to fill one."""
    if len(codes) != _CODES_IN_A_WORD:
        return None
    return f"{sum(code.bits << n * CODE_BITS for n, code in enumerate(codes)):#018x}"
