"""Scheduling: the order, then barriers, waits, stalls and reuse flags."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..errors import NvtargetError, require
from ..ir import ControlCode, Program
from ..ir.control import BARRIERS, LONGEST_STALL
from ..targets.target import Target
from .adapters import listing_of
from .barriers import Barriers, assign_barriers
from .cycles import run
from .dependences import Graph, dependence_graph
from .ordering import list_schedule
from .quiet import pad_quiet_times
from .stalls import assign_stalls
from .steps import Listing, Placed, Step
from .waits import add_waits

if TYPE_CHECKING:
    from ..sass.kernel import Kernel

Code = TypeVar("Code", Program, "Kernel")

# A load that misses the cache is far slower than the cycle count's, so plan as if each took this long.
PLANNED_MEMORY_TIME = 200


class _Plan(NamedTuple):
    """By position. `nops` has the cycles of padding before some."""

    order: Sequence[int]
    steps: Sequence[Step]
    barriers: Barriers
    stalls: list[int]
    nops: dict[int, int]


def schedule(program: Code, target: Target, reorder: bool = True, safe: bool = False) -> Code:
    """The code with new control codes and, unless `reorder` is false, its blocks in a faster order.

    `safe` keeps the order and lets each instruction finish before the next begins. Of a kernel that is pinned
    to its addresses, only the control codes change.
    """
    require(reorder, bool, "reorder")
    reorder = not require(safe, bool, "safe") and reorder
    listing = listing_of(program, target, without_fillers=reorder)
    listing.require_schedulable()
    placed = _placed(listing, _best_plan(listing, reorder, safe)) if listing.steps else []
    scheduled: Code = listing.rebuilt(placed)
    return scheduled


def _best_plan(listing: Listing, reorder: bool, safe: bool) -> _Plan:
    graph = dependence_graph(listing.steps, listing.block_starts, PLANNED_MEMORY_TIME)
    given = list(range(len(listing.steps)))
    plan = _plan(listing, graph, given, safe)
    if reorder and not listing.pinned and (order := list_schedule(graph)) != given:
        return min(_plan(listing, graph, order, safe), plan, key=_cycles)
    return plan


def _plan(listing: Listing, graph: Graph, order: Sequence[int], safe: bool) -> _Plan:
    steps = [listing.steps[index] for index in order]
    positions = sorted(range(len(order)), key=order.__getitem__)
    if safe:
        barriers = Barriers(
            [0 if step.timing.variable and step.writes else None for step in steps],
            [1 if step.timing.variable else None for step in steps],
            [frozenset(range(BARRIERS))] * len(steps),
        )
    else:
        barriers = assign_barriers(graph, order, positions)
        add_waits(listing, steps, barriers)
    stalls = assign_stalls(listing, graph, order, positions, barriers, safe)
    nops = pad_quiet_times(listing, steps, stalls)
    return _Plan(order, steps, barriers, stalls.after, nops)


def _cycles(plan: _Plan) -> int:
    stalls = [stall + plan.nops.get(position + 1, 0) for position, stall in enumerate(plan.stalls)]
    return plan.nops.get(0, 0) + run(plan.steps, stalls, *plan.barriers).now


def _placed(listing: Listing, plan: _Plan) -> list[Placed]:
    placed, (writes, reads, waits) = [], plan.barriers
    long_stall = listing.model.long_stall
    for position, step in enumerate(plan.steps):
        stall = plan.stalls[position]
        reuse = _reuse_flags(listing, plan, position) if step.slots and stall < long_stall else 0
        code = _code(min(stall, LONGEST_STALL), writes[position], reads[position], waits[position], reuse)
        if stall <= LONGEST_STALL and position not in plan.nops:
            placed.append(Placed(plan.order[position], code))
            continue
        if listing.pinned:
            message = f"{listing.op_name(position)} needs a stall of {stall}, and here no nop can be added"
            raise NvtargetError(message, listing.instructions[position].location)
        before, after = plan.nops.get(position, 0), max(stall - LONGEST_STALL, 0)
        if step.leaving:  # After a jump, a nop would not be on the path that is taken.
            before, after = before + after, 0
        placed.append(Placed(plan.order[position], code, _nop_codes(before), _nop_codes(after)))
    return placed


def _reuse_flags(listing: Listing, plan: _Plan, position: int) -> int:
    """A bit for each slot whose register the next cycle's first instruction reads again."""
    step = plan.steps[position]
    following = position + (1 if plan.stalls[position] else 2)
    if not (listing.runs_into(position + 1) and listing.runs_into(following)):
        return 0
    user, between = plan.steps[following], plan.steps[following - 1]
    if not step.timing.reuse_slots == user.timing.reuse_slots == "used":
        return 0
    if between.leaving or step.guard not in (0, user.guard):
        return 0
    flags = 0
    for slot, register in enumerate(user.slots):
        is_same = register is not None and register == step.slots[slot]
        if is_same and register not in step.writes and register not in between.writes:
            flags |= 1 << slot
    return flags


@lru_cache(1 << 12)
def _code(stall: int, write: int | None, read: int | None, wait: frozenset[int], reuse: int) -> ControlCode:
    # A dual issue and the reuse cache both need the scheduler to stay on this warp.
    yields = stall > 0 and not reuse
    return ControlCode(stall, yields=yields, write_barrier=write, read_barrier=read, wait=wait, reuse=reuse)


def _nop_codes(cycles: int) -> list[ControlCode]:
    return [ControlCode(min(left, LONGEST_STALL)) for left in range(cycles, 0, -LONGEST_STALL)]
