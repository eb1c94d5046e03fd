"""What `check` and `find_hazards` report."""

from __future__ import annotations

from typing import Literal

import attrs

from .errors import Location
from .ir import ControlCode, Instruction

Severity = Literal["error", "warning"]


@attrs.frozen
class Finding:
    """`message` says what is wrong and, where that is plain, what would work. `why` is the rule's reason."""

    severity: Severity
    kind: str
    rule: str
    message: str
    location: Location | None
    why: str
    instruction: Instruction

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.severity}: {self.message} [{self.rule}]"


@attrs.frozen
class Hazard(Finding):
    """`instruction` is the consumer. Distances are in cycles, and None where a barrier is what is missing."""

    producer: Instruction
    register: str | None
    found: int | None
    needed: int | None
    # The codes that would mend it, each with an index into `program.instructions`.
    mend: tuple[tuple[int, ControlCode], ...]
