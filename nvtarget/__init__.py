"""What an NVIDIA chip can encode, and how it must be scheduled.

The names in `__all__` are the public interface; the modules below this one are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import Location, NvtargetError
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
from .rules.chips import Chip
from .rules.matrix import OpInfo
from .targets.lookup import chips, get_target
from .targets.target import Target, TargetGM107, TargetNV50, TargetNVC0, Timings, Verdict
from .vocabulary import Condition, DataFile, DataType, Modifier, Op, OpClass, Rounding, Stage, SystemValue

__version__ = "0.1.0"

# The rest is imported on first use, so that a single query starts quickly.
_LAZY = {
    "Finding": ".findings",
    "Hazard": ".findings",
    "Resource": ".passes.resources",
    "Resources": ".passes.resources",
    "capability_table": ".reports.capabilities",
    "check": ".passes.check",
    "count_cycles": ".scheduler.cycles",
    "find_hazards": ".scheduler.hazards",
    "fold": ".passes.fold",
    "legalize": ".passes.legalize",
    "parse_instruction": ".text.reading",
    "parse_program": ".text.reading",
    "read_programs": ".text.reading",
    "resources": ".passes.resources",
    "schedule": ".scheduler.schedule",
}

if TYPE_CHECKING:
    from .findings import Finding, Hazard
    from .passes.check import check
    from .passes.fold import fold
    from .passes.legalize import legalize
    from .passes.resources import Resource, Resources, resources
    from .reports.capabilities import capability_table
    from .scheduler.cycles import count_cycles
    from .scheduler.hazards import find_hazards
    from .scheduler.schedule import schedule
    from .text.reading import parse_instruction, parse_program, read_programs
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(_LAZY[name], __name__), name))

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
