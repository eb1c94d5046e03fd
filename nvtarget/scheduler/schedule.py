"""Scheduling: order, then barriers, then stalls."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..errors import require
from ..ir import ControlCode, Instruction, Program
from ..ir.control import BARRIERS, LONGEST_STALL
from ..ir.instruction import with_control
from ..targets.target import Target
from ..vocabulary import Op
from .barriers import Barriers, assign_barriers
from .dependences import dependence_graph
from .listing import LEAVING, Listing, Step
from .ordering import best_order
from .stalls import WAITED_FOR, assign_stalls


class _Plan(NamedTuple):
    steps: Sequence[Step]
    barriers: Barriers
    stalls: list[int]
    cycles: int


def schedule(program: Program, target: Target, reorder: bool = True, safe: bool = False) -> Program:
    """The program with new control codes and, unless `reorder` is false, its blocks in a faster order.

    `safe` keeps the order and lets each instruction finish before the next begins.
    """
    require(reorder, bool, "reorder"), require(safe, bool, "safe")
    listing = Listing(program, target)
    listing.codes()  # Refuses a listing that is half coded.
    if not listing.steps:
        return program
    plan = _serialised(listing) if safe else _fastest(listing, reorder)
    return program.with_instructions(
        [insn for position in span for insn in _coded(plan, position)] for span in program._spans()
    )


def _fastest(listing: Listing, reorder: bool) -> _Plan:
    paths = listing.paths()
    graph, plans = dependence_graph(listing, paths), []
    for order in [list(range(len(listing.steps)))] + ([best_order(graph)] if reorder else []):
        steps = [listing.steps[index] for index in order]
        barriers = assign_barriers(listing, graph, order, paths)
        plans.append(_Plan(steps, barriers, *assign_stalls(listing, steps, barriers, 1)))
    return min(plans, key=lambda plan: plan.cycles)


def _serialised(listing: Listing) -> _Plan:
    steps = listing.steps
    barriers = Barriers(
        [0 if step.timing.variable and step.writes else None for step in steps],
        [1 if step.timing.variable else None for step in steps],
        [(1 << BARRIERS) - 1] * len(steps),
    )
    return _Plan(steps, barriers, *assign_stalls(listing, steps, barriers, LONGEST_STALL))


@lru_cache(1 << 12)
def _code(stall: int, write: int | None = None, read: int | None = None, wait: int = 0) -> ControlCode:
    return ControlCode(stall, write_barrier=write, read_barrier=read, wait=WAITED_FOR[wait])


def _coded(plan: _Plan, position: int) -> list[Instruction]:
    insn, stall = plan.steps[position].insn, plan.stalls[position]
    write, read, wait = plan.barriers
    code = _code(min(stall, LONGEST_STALL), write[position], read[position], wait[position])
    coded = [with_control(insn, code)]
    for left in range(stall - LONGEST_STALL, 0, -LONGEST_STALL):
        nop = Instruction(Op.NOP, control=_code(min(left, LONGEST_STALL)), location=insn.location)
        # After a jump, a nop would not be on the path that is taken.
        coded.insert(0 if insn.op in LEAVING else len(coded), nop)
    return coded
