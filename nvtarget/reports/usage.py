"""What a program uses, against what a chip has."""

from __future__ import annotations

from typing import Any

from ..analysis.resources import Resource, Resources, resources
from ..ir import Program
from ..ir.operands import REGISTER_LETTERS
from ..targets.budgets import register_budget
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, DataType
from . import Report
from .findings import location_data
from .layout import counted, table

_REGISTER_NOUNS = {DataFile.GPR: "general", DataFile.PREDICATE: "predicate"}


def program_title(program: Program) -> str:
    location = next((insn.location for insn in program.instructions if insn.location), None)
    return f"{location.file}:{location.line}" if location else "program"


def usage_report(program: Program, target: Target, threads: int) -> Report:
    used = resources(program)
    registers = _registers(used, target, threads)
    virtual = sum(register.virtual for register in used.registers_read | used.registers_written)
    classes = {op_class.value: count for op_class, count in used.instructions.items()}
    stage = program.stage.value if program.stage else None

    budgets = [
        _budget_text(name, **count)
        for name, count in registers.items()
        if count["used"] or (name == "general" and not virtual)
    ]
    if virtual:
        budgets.append(f"{virtual} virtual")
    lines = [
        f"{program_title(program)}: {stage or 'a'} shader of {counted(sum(classes.values()), 'instruction')}",
        f"classes: {', '.join(f'{count} {name}' for name, count in classes.items())}",
        f"registers on {target.chip.name} with {counted(threads, 'thread')}: {', '.join(budgets)}",
    ]
    rows = list(map(_resource_data, used.used))
    if rows:
        lines += ["", table(["kind", "name", "extent", "type", "use"], list(map(_resource_row, rows)))]
    data = location_data(program.instructions[0].location) | {
        "stage": stage,
        "instructions": sum(classes.values()),
        "classes": classes,
        "registers": registers,
        "virtual_registers": virtual,
        "resources": rows,
    }
    return Report("\n".join(lines), data)


def _budget_text(name: str, used: int, budget: int) -> str:
    return f"{used} of {budget} {name}" + (" (over budget)" if used > budget else "")


def _registers(used: Resources, target: Target, threads: int) -> dict[str, dict[str, int]]:
    """A program needs every register up to the highest that it names."""
    named = [
        register
        for register in used.registers_read | used.registers_written
        if not register.virtual
        and not rulebook(target).is_constant(register, register in used.registers_written)
    ]
    return {
        _REGISTER_NOUNS.get(file, file.value): {
            "used": max([register.number + 1 for register in named if register.file is file], default=0),
            "budget": register_budget(rulebook(target), file, threads).answer,
        }
        for file in REGISTER_LETTERS
        if file is not DataFile.BARRIER
    }


def _resource_data(resource: Resource) -> dict[str, Any]:
    extent = resource.extent
    return {
        "kind": resource.kind,
        "name": resource.name,
        "file": resource.file and resource.file.name,
        "start": None if extent is None else extent.start,
        "end": None if extent is None else extent.stop,
        "types": [type.name.lower() for type in DataType if type in resource.types],
        "read": resource.read,
        "written": resource.written,
        "indexed": resource.indexed,
    }


def _resource_row(data: dict[str, Any]) -> list[str]:
    start, end = data["start"], data["end"]
    if start is None or start == end:
        extent = ""
    elif data["file"] in (DataFile.SYSTEM_VALUE.name, DataFile.THREAD_STATE.name):
        extent = f"component {start}" if end == start + 1 else f"components {start}..{end - 1}"
    else:
        extent = f"{start:#x}..{end - 1:#x}"
    use = ", ".join(key for key in ("read", "written", "indexed") if data[key])
    return [data["kind"], data["name"], extent, " ".join(data["types"]), use]
