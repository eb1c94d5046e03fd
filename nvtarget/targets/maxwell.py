"""The target of Maxwell and Pascal, whose instructions carry control codes."""

from __future__ import annotations

from ..errors import require
from ..ir import Instruction
from ..rules.plans import Plan
from .caching import query
from .distances import distance
from .target import Target, no_control_codes


class TargetGM107(Target):
    """Maxwell and Pascal, whose instructions carry control codes."""

    @query()
    def result_delay(self, producer: Instruction, consumer: Instruction) -> Plan[int]:
        """The least safe distance from one to the other, or 0 if they are independent.

        After a producer of variable latency, this is the distance at which the wait for its barrier counts.
        """
        return Plan.of(distance(self._book, producer, consumer)._replace(numeric=True))

    @query()
    def least_stall(self, insn: Instruction) -> Plan[int]:
        """The least stall count that a scheduler may give the instruction."""
        return self._about("least_stall", insn)


def with_control_codes(target: Target) -> TargetGM107:
    """The target, if its chip has control codes."""
    if not isinstance(require(target, Target, "target"), TargetGM107):
        raise no_control_codes(target)
    return target  # type: ignore[return-value]
