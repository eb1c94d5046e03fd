"""A chip's matrix and rules in full, and how two of them differ."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import Enum
from textwrap import fill
from typing import Any, NamedTuple

from ..errors import require
from ..rules.conditions import describe
from ..rules.lists import LISTS
from ..rules.matrix import COLUMNS, SLOT_COLUMNS, TRAITS
from ..targets.target import Target, rulebook
from ..vocabulary import DataType, Op
from . import Report
from .layout import LINES, chip_data, counted, table, type_names, yes_no

_TITLE = "nvtarget capability table, format 1"
_WRAPPED_FORMATS = ("simple", "plain")
_VALUE_COLUMNS = [column for column in COLUMNS if column not in TRAITS]


class _RuleRow(NamedTuple):
    rule: str
    then: str
    when: str
    why: str


def capability_table(target: Target, format: str = "simple") -> str:
    """The matrix and the resolved rules. It names no chip, file or line, so it serves as a golden file."""
    require(target, Target, "target")
    if format == LINES:
        return "\n".join([_TITLE, *_lines(target)]) + "\n"
    matrix = [
        [op, *[_cell_text(row[column]) for column in _VALUE_COLUMNS], " ".join(t for t in TRAITS if row[t])]
        for op, row in _matrix(target).items()
    ]
    parts = [_TITLE, table(["op", *_VALUE_COLUMNS, "traits"], matrix, format)]
    for name, rules in _rules(target).items():
        if format in _WRAPPED_FORMATS:
            rules = [row._replace(when=_wrapped(row.when, 48), why=_wrapped(row.why, 56)) for row in rules]
        parts.append(table([name, *_RuleRow._fields[1:]], rules, format))
    return "\n\n".join(parts) + "\n"


def _lines(target: Target) -> Iterator[str]:
    """Each line names its op or its list, so that it can be read alone in a diff."""
    for op, row in _matrix(target).items():
        cells = [f"{column} {_cell_text(row[column])}" for column in _VALUE_COLUMNS if row[column] != []]
        yield f"op {op}: {'; '.join(cells + [trait for trait in TRAITS if row[trait]])}"
    for name, rules in _rules(target).items():
        for rule, then, when, why in rules:
            yield f"{name} {rule}: {when} -> {then}. {why}"


def capability_report(target: Target, format: str) -> Report:
    rules = {name: [rule._asdict() for rule in rules] for name, rules in _rules(target).items()}
    data = {"chip": chip_data(target.chip), "ops": _matrix(target), "rules": rules}
    return Report(capability_table(target, format).removesuffix("\n"), data)


def _wrapped(text: str, width: int) -> str:
    return fill(text, width, break_long_words=False, break_on_hyphens=False)


def _matrix(target: Target) -> dict[str, dict[str, Any]]:
    rows = rulebook(target).rows
    return {op.name: {column: _cell_data(column, rows[op].value(column)) for column in COLUMNS} for op in Op}


def _cell_data(column: str, value: Any) -> Any:
    if column in TRAITS:
        return bool(value)
    return list(value) if column in SLOT_COLUMNS else getattr(value, "value", value)


def _cell_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, bool):
        return yes_no(value)
    return "none" if value is None else str(value.value if isinstance(value, Enum) else value)


def _rules(target: Target) -> dict[str, list[_RuleRow]]:
    rules = rulebook(target).lists()
    return {
        name: [
            _RuleRow(rule.name, _cell_text(rule.answer), describe(rule.conditions), rule.why)
            for rule in rules[name]
        ]
        for name in LISTS
        if name in rules
    }


def difference_report(first: Target, second: Target, names: tuple[str, str]) -> Report:
    ops = list(_op_differences(first, second))
    old, new = _matrix(first), _matrix(second)
    cells = [[op, c, old[op][c], new[op][c]] for op in old for c in COLUMNS if old[op][c] != new[op][c]]
    rules = list(_rule_differences(first, second))

    totals = ", ".join([counted(len(ops), "op"), counted(len(cells), "cell"), counted(len(rules), "rule")])
    differ = bool(ops or cells or rules)
    parts = [
        f"{names[0]} and {names[1]} "
        + (f"differ in {totals}" if differ else "have the same matrix and rules")
    ]
    if ops:
        parts.append(table(["op", *names], ops))
    if cells:
        parts.append(
            table(["op", "cell", *names], [[_cell_text(part) or "-" for part in row] for row in cells])
        )
    if rules:
        rows = [
            [name, names[side], rule, then, _wrapped(f"when {when}: {why}", 64)]
            for name, side, (rule, then, when, why) in rules
        ]
        parts.append(table(["list", "only in", "rule", "then", ""], rows))
    data = {
        "first": names[0],
        "second": names[1],
        "differ": differ,
        "ops": [dict(zip(("op", "first", "second"), row, strict=True)) for row in ops],
        "cells": [dict(zip(("op", "column", "first", "second"), row, strict=True)) for row in cells],
        "rules": [
            {"list": name, "only_in": ("first", "second")[side]} | r._asdict() for name, side, r in rules
        ],
    }
    return Report("\n\n".join(parts), data)


def _op_differences(*targets: Target) -> Iterator[list[str]]:
    for op in Op:
        old, new = ([type for type in DataType if target.isOpSupported(op, type)] for target in targets)
        if old != new:
            yield [op.name, type_names(old), type_names(new)]


def _rule_differences(first: Target, second: Target) -> Iterator[tuple[str, int, _RuleRow]]:
    """Order decides, so a rule that has moved differs too."""
    both = _rules(first), _rules(second)
    for name in LISTS:
        old, new = (rules.get(name, []) for rules in both)
        for change, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if change != "equal":
                yield from [(name, 0, rule) for rule in old[ends[0] : ends[1]]]
                yield from [(name, 1, rule) for rule in new[ends[2] : ends[3]]]
