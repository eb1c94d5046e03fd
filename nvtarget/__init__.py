"""What an NVIDIA chip can encode, and how it must be scheduled.

The names in `__all__` are the public interface. The modules below this one are not.
"""

from typing import TYPE_CHECKING

from .errors import Location, NvtargetError
from .ir import Block, ControlCode, Edge, Immediate, Instruction, Memory, Operand, Program, Register, Special, Texture
from .rules.chips import Chip
from .rules.matrix import OpInfo
from .targets.lookup import chips, get_target
from .targets.target import Target, TargetGM107, TargetNV50, TargetNVC0, Timings, Verdict
from .vocabulary import Condition, DataFile, DataType, Modifier, Op, OpClass, Rounding, Stage, SystemValue
from .text.reading import parse_instruction, parse_program, read_programs

__version__ = "0.1.0"
