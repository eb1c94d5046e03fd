"""Which chips there are, and which have an op."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ..rules.chips import Chip
from ..targets.target import Target, Verdict
from ..vocabulary import DataType, Op
from . import Report
from .layout import chip_data, citation, source_data, source_line, table, type_names, verdict_data, yes_no


def chips_report(chips: Sequence[Chip]) -> Report:
    data = [chip_data(chip) for chip in chips]
    return Report(
        table(["id", "name", "family", "sm", "for example"], [list(d.values()) for d in data]), data
    )


def _op_name(op: Op) -> str:
    return f"{op.value} (OP_{op.name})"


def op_report(target: Target, op: Op, types: Sequence[DataType]) -> Report:
    verdicts = {type: target.explain("isOpSupported", op, type) for type in types}
    allowed = [type for type in types if verdicts[type]]
    by_rule: dict[Verdict, list[DataType]] = {}
    for type in sorted(types, key=lambda type: not verdicts[type]):
        by_rule.setdefault(verdicts[type], []).append(type)

    scope = f" for {type_names(allowed or types)}" if allowed or len(types) < len(DataType) else ""
    lines = [
        f"{yes_no(allowed)}: {target.chip} {'has' if allowed else 'does not have'} {_op_name(op)}{scope}"
    ]
    for verdict, group in by_rule.items():
        subject = f"{yes_no(verdict)} for {type_names(group)}: " if len(by_rule) > 1 else ""
        lines += [f"  {subject}{verdict.why}", f"    {citation(verdict)}"]
    info = target.getOpInfo(op)
    sources = [source_data(source) for source in info.sources]
    if allowed and sources:
        saturation = ", can saturate" if info.saturate else ""
        lines += ["", f"class {info.op_class.value}{saturation}; the matrix lists"]
        lines += [source_line(slot, **source) for slot, source in enumerate(sources)]
    data = {
        "chip": chip_data(target.chip),
        "op": f"OP_{op.name}",
        "supported": bool(allowed),
        "types": {type.name.lower(): verdict_data(verdict) for type, verdict in verdicts.items()},
        "class": info.op_class.value,
        "saturate": info.saturate,
        "sources": sources,
    }
    return Report("\n".join(lines), data)


def op_on_every_chip(targets: Sequence[Target], op: Op, types: Sequence[DataType]) -> Report:
    allowed = {target: [type for type in types if target.isOpSupported(op, type)] for target in targets}

    def row(target: Target) -> tuple[str, str, str]:
        deciding = next((type for type in types if type not in allowed[target]), types[0])
        if not allowed[target] and DataType.F32 in types:
            deciding = DataType.F32
        has = type_names(allowed[target]) if allowed[target] else "no"
        return target.chip.family, has, target.explain("isOpSupported", op, deciding).why

    rows = []
    for (family, has, why), run in groupby(targets, row):
        first, *others = (target.chip.name for target in run)
        rows.append(
            [family, f"{first} to {others[-1]}" if len(others) > 1 else ", ".join([first, *others]), has, why]
        )
    count = sum(map(bool, allowed.values()))
    headline = f"{count} of {len(targets)} chips have {_op_name(op)}"
    data = {
        "op": f"OP_{op.name}",
        "supported": count > 0,
        "chips": [
            chip_data(target.chip) | {"supported": bool(has), "types": [type.name.lower() for type in has]}
            for target, has in allowed.items()
        ],
    }
    return Report(f"{headline}\n\n{table(['family', 'chips', 'has it for', 'why'], rows)}", data)
