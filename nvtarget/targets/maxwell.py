"""The target of Maxwell and Pascal, whose instructions carry control codes."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..errors import require
from ..ir import Instruction
from ..rules.plans import Plan
from .caching import query
from .delays import delay_plan
from .distances import TimingModel
from .target import Target, no_control_codes, rulebook

# Not a cached_property: touching a target's __dict__ would make every query a third slower.
_model_of = lru_cache(64)(TimingModel)


class TargetGM107(Target):
    """Maxwell and Pascal. The queries here are for a scheduler of your own, and come from scheduling.yaml."""

    def _timing(self, list_name: str, insn: Instruction) -> Plan[Any]:
        timing = timing_model(self).of(require(insn, Instruction, "insn"))
        return Plan.of(timing.ask(list_name)._replace(numeric=timing.numeric))

    @query("consumer", numeric=True)
    def result_delay(self, producer: Instruction, consumer: Instruction) -> Plan[int]:
        """The least safe distance from one to the other, whatever their guards; 0 if they need none.

        After a producer of variable latency, this is the distance at which the wait for its barrier counts.
        """
        require(producer, Instruction, "producer")
        return delay_plan(timing_model(self), producer, require(consumer, Instruction, "consumer"))

    @query()
    def least_stall(self, insn: Instruction) -> Plan[int]:
        """The least stall count that a scheduler may give the instruction, outside a dual issue."""
        return self._timing("least_stall", insn)

    @query()
    def unit(self, insn: Instruction) -> Plan[str]:
        """The unit that runs the instruction, such as "alu", "sfu" or "memory"."""
        return self._about("unit", insn)

    @query()
    def is_variable(self, insn: Instruction) -> Plan[bool]:
        """Whether a barrier, and not a stall count, must cover its results and sources."""
        return self._timing("variable_latency", insn)

    @query()
    def ordering(self, insn: Instruction) -> Plan[str]:
        """What holds it in place besides its registers: "fence", "effect", "volatile", "read" or "free"."""
        return self._timing("ordering", insn)

    @query()
    def read_release(self, insn: Instruction) -> Plan[int]:
        """The cycles from its issue until the cycle count releases its read barrier."""
        return self._timing("read_release", insn)

    @query()
    def write_release(self, insn: Instruction) -> Plan[int]:
        """The cycles from its issue until the cycle count releases its write barrier."""
        return self._timing("write_release", insn)


def with_control_codes(target: Target) -> TargetGM107:
    """The target, if its chip has control codes."""
    if isinstance(target, TargetGM107):
        return target
    raise no_control_codes(require(target, Target, "target"))


def timing_model(target: Target) -> TimingModel:
    """The scheduling table behind a target, for the scheduler. It is no part of the public interface."""
    return _model_of(rulebook(with_control_codes(target)))
