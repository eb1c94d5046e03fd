"""What an NVIDIA chip can encode, and how it must be scheduled.

The names in `__all__` are the public interface; the modules below this one are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .errors import Location, NvtargetError
    from .findings import Finding, Hazard
    from .ir import (
        Block,
        ControlCode,
        Edge,
        Immediate,
        Instruction,
        Memory,
        Operand,
        Program,
        Register,
        Special,
        Texture,
    )
    from .passes.check import check
    from .passes.fold import fold
    from .passes.legalize import legalize
    from .passes.resources import Resource, Resources, resources
    from .reports.capabilities import capability_table
    from .rules.chips import Chip
    from .rules.matrix import OpInfo
    from .scheduler.cycles import count_cycles
    from .scheduler.hazards import find_hazards
    from .scheduler.schedule import schedule
    from .targets.lookup import chips, get_target
    from .targets.target import Target, TargetGM107, TargetNV50, TargetNVC0, Timings, Verdict
    from .text.reading import parse_instruction, parse_program, read_programs
    from .vocabulary import Condition, DataFile, DataType, Modifier, Op, OpClass, Rounding, Stage, SystemValue
else:
    # Each name is imported on first use, so that a single query starts quickly.
    _HOMES = {
        ".errors": "Location NvtargetError",
        ".findings": "Finding Hazard",
        ".ir": "Block ControlCode Edge Immediate Instruction Memory Operand Program Register Special Texture",
        ".passes.check": "check",
        ".passes.fold": "fold",
        ".passes.legalize": "legalize",
        ".passes.resources": "Resource Resources resources",
        ".reports.capabilities": "capability_table",
        ".rules.chips": "Chip",
        ".rules.matrix": "OpInfo",
        ".scheduler.cycles": "count_cycles",
        ".scheduler.hazards": "find_hazards",
        ".scheduler.schedule": "schedule",
        ".targets.lookup": "chips get_target",
        ".targets.target": "Target TargetGM107 TargetNV50 TargetNVC0 Timings Verdict",
        ".text.reading": "parse_instruction parse_program read_programs",
        ".vocabulary": "Condition DataFile DataType Modifier Op OpClass Rounding Stage SystemValue",
    }

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(module, __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__all__ = [
    "Block",
    "Chip",
    "Condition",
    "ControlCode",
    "DataFile",
    "DataType",
    "Edge",
    "Finding",
    "Hazard",
    "Immediate",
    "Instruction",
    "Location",
    "Memory",
    "Modifier",
    "NvtargetError",
    "Op",
    "OpClass",
    "OpInfo",
    "Operand",
    "Program",
    "Register",
    "Resource",
    "Resources",
    "Rounding",
    "Special",
    "Stage",
    "SystemValue",
    "Target",
    "TargetGM107",
    "TargetNV50",
    "TargetNVC0",
    "Texture",
    "Timings",
    "Verdict",
    "capability_table",
    "check",
    "chips",
    "count_cycles",
    "find_hazards",
    "fold",
    "get_target",
    "legalize",
    "parse_instruction",
    "parse_program",
    "read_programs",
    "resources",
    "schedule",
]
