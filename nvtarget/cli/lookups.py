"""The commands that answer from the tables alone."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import Any

from ..errors import NvtargetError, nearest, quoted
from ..reports.support import chips_report, op_on_every_chip, op_report
from ..rules.facts import OPS, TYPES, Domain
from ..targets.lookup import chips, get_target
from ..vocabulary import DataType, Stage
from .output import show


def _named(word: str, domain: Domain) -> Any:
    name = " ".join(word.lower().split())
    if name not in domain.names:
        same_style = [known for known in domain.names if known.startswith("op_") == name.startswith("op_")]
        hint = nearest(name, [known.upper() if word.isupper() else known for known in same_style])
        raise NvtargetError(f"unknown {domain.what} {quoted(word)}{hint}")
    return domain.names[name]


def run_query(arguments: Namespace) -> int:
    op, overlays = _named(arguments.op, OPS), arguments.overlay
    types = list(dict.fromkeys(_named(word, TYPES) for word in arguments.type or ())) or list(DataType)
    if arguments.chip is not None:
        return show(op_report(get_target(arguments.chip, overlays), op, types), arguments.json)
    targets = [get_target(chip, overlays) for chip in chips(overlays)]
    return show(op_on_every_chip(targets, op, types), arguments.json)


def run_chips(arguments: Namespace) -> int:
    return show(chips_report(chips(arguments.overlay)), arguments.json)


def run_table(arguments: Namespace) -> int:
    from ..reports.capabilities import capability_report

    return show(
        capability_report(get_target(arguments.chip, arguments.overlay), arguments.format), arguments.json
    )


def run_diff(arguments: Namespace) -> int:
    from ..reports.capabilities import difference_report

    first = get_target(arguments.first, arguments.overlay)
    if arguments.second is not None:
        second = get_target(arguments.second, arguments.overlay)
        names = first.chip.name, second.chip.name
    elif arguments.overlay:
        first, second = get_target(arguments.first), first
        names = first.chip.name, " + ".join([first.chip.name, *arguments.overlay])
    else:
        raise NvtargetError("give a second chip, or an --overlay to compare the chip with")
    return show(difference_report(first, second, names), arguments.json)


def run_explain(arguments: Namespace) -> int:
    from ..reports.instruction import instruction_report
    from ..text.reading import KEPT_OF_A_LINE, parse_instruction

    target, text = get_target(arguments.chip, arguments.overlay), arguments.instruction
    if text == "-":
        text = sys.stdin.buffer.read(KEPT_OF_A_LINE).decode(errors="replace")
    try:
        insn = parse_instruction(text)
    except NvtargetError as error:
        eaten = "$" not in text and "%" not in text and ("  " in text or text.endswith(" "))
        hint = " (without single quotes, a shell eats $r0)" * eaten
        raise NvtargetError(error.message + hint, error.location) from None
    stage = arguments.stage and Stage(arguments.stage)
    return show(instruction_report(insn, target, stage, arguments.threads), arguments.json)


def run_control(arguments: Namespace) -> int:
    from ..reports.control import control_report
    from ..text.control import parse_control

    joined = " ".join(arguments.code)
    text = sys.stdin.buffer.read(1 << 10).decode(errors="replace") if joined == "-" else joined
    # The notation of envytools has spaces in it; the others may come three in a row, to make a word.
    codes = [
        code for part in ([text] if "(" in text else text.split() or [text]) for code in parse_control(part)
    ]
    return show(control_report(codes), arguments.json)
