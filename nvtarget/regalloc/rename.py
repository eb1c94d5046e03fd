"""Renaming: allocated code is taken apart into values, ordered for speed, and given registers again."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..ir import Instruction, Program
from ..ir.instruction import shape_of
from ..ops import Leaves
from ..scheduler.dependences import Graph, dependence_graph
from ..scheduler.from_ir import step_of
from ..scheduler.ordering import issue_times, list_schedule
from ..scheduler.steps import Step, register_id
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, Op
from .code import Code, Node
from .constraints import call_reads, register_budgets
from .groups import Group, Groups, Registers
from .pressure import Pressure, within
from .ranges import live_ranges
from .webs import inputs, live_in, split_into_webs

# How far below the budget to keep the live registers and predicates on each try, since wide values leave gaps
# that nothing fits. On the last, nothing goes early that takes a register.
MARGINS = ((0, 0), (4, 1), (8, 2), (255, 7))
# Planning for slower loads than this fills the registers with results that are not yet wanted.
PLANNED_MEMORY_TIME = 64


def renamed(
    program: Program, target: Target, reorder: bool, registers: int | None, outputs: int | None
) -> Program | None:
    """The program with other numbers, in the order that they allow. None if it must keep its own."""
    book, code = rulebook(target), Code(program, target)
    if not code.nodes or not all(_is_understood(code, insn) for insn in code.instructions):
        return None
    if registers is None:
        granule = book.ask("register_granule").answer
        registers = max(book.ask("free_registers").answer, -(-code.register_count() // granule) * granule)
    budgets = register_budgets(book, registers)
    _find_values(code, book.ask("live_outputs", stage=program.stage).answer if outputs is None else outputs)
    # The program itself shows that the variables of a lane can share it, so their ranges can wait.
    used = {variable for block in code.blocks for node in block for variable in node.reads + node.writes}
    groups, live = Groups(code, {variable: [] for variable in sorted(used)}, budgets), live_in(code)
    if groups.unmet:
        return None
    given, nodes = code.blocks, [node for block in code.blocks for node in block]
    starts = list(accumulate(map(len, given), initial=0))
    graph = dependence_graph(_steps(nodes, groups, target), starts, PLANNED_MEMORY_TIME)
    values = Counter(group.file for group in groups.group_of.values())
    for margins in MARGINS if reorder else MARGINS[:1]:
        code.blocks = given
        pressures = [
            Pressure(code, live, file, budgets[file] - margin)
            for file, margin in zip((DataFile.GPR, DataFile.PREDICATE), margins, strict=True)
            if values[file] > budgets[file] - margin
        ]
        order = list_schedule(graph, within(pressures, len(nodes))) if reorder else range(len(nodes))
        code.blocks = [[nodes[index] for index in order[start:stop]] for start, stop in pairwise(starts)]
        groups.retime(live_ranges(code, live))
        if placed := _place(groups, _with_late_uses(groups, nodes, graph, order)):
            return code.numbered(placed.numbers())
    return None


def _is_understood(code: Code, insn: Instruction) -> bool:
    is_unknown_call = insn.op is Op.CALL and call_reads(code.book, insn).answer is None
    return code.constraints(insn).renamable and not is_unknown_call


def _find_values(code: Code, outputs: int) -> None:
    """Split the registers into webs. Only inputs, outputs, the carry and what a call touches stay pinned."""
    code.blocks = [code.nodes[span.start : span.stop] for span in code.flow.spans]
    given = inputs(code)
    everything = range(len(code.variables))
    live = list(code.allocated(DataFile.GPR, range(min(outputs, code.register_count()))))
    ways_out = {node: len(node.reads) for _, node in code.ways_out()}
    has_exit = any(shape_of(node.insn).leaves is Leaves.EXIT for node in ways_out)
    for node in ways_out:
        node.reads += live if has_exit and shape_of(node.insn).leaves is not Leaves.JUMP else everything
    pinned = split_into_webs(code, given)
    for node, named in ways_out.items():
        node.reads[named:] = [web for web in node.reads[named:] if web not in code.undefined]
        pinned.update(node.reads[named:])
    pinned.update(web for node in code.nodes if node.insn.op is Op.CALL for web in node.reads + node.writes)
    unpinned = {variable: variable._replace(number=None) for variable in set(code.variables)}
    for web, variable in enumerate(code.variables):
        if web not in pinned and variable.file is not DataFile.FLAGS:
            code.variables[web] = unpinned[variable]


def _steps(nodes: list[Node], groups: Groups, target: Target) -> list[Step]:
    """The scheduler's steps. Values that must share a register are one register to it."""
    lanes: dict[tuple[Group, int], int] = {}
    names = {
        variable: lanes.setdefault((group, groups.lane_of[variable]), register_id(len(lanes), group.file))
        for variable, group in groups.group_of.items()
    }
    book, steps = rulebook(target), []
    for node in nodes:
        insn, guard = node.insn, 0
        reads = sources = tuple([names[variable] for variable in node.reads])
        # The guard is the last read, but in a call or at an exit. Leaving it out there is only cautious.
        if insn.guard and shape_of(insn).leaves is Leaves.NEVER and not book.is_constant(insn.guard):
            sources = reads[:-1]
            if insn.guard.file is DataFile.PREDICATE:
                guard = -reads[-1] if insn.guard.modifiers else reads[-1]
        steps.append(step_of(insn, target, reads, sources, tuple([names[v] for v in node.writes]), guard))
    return steps


def _with_late_uses(
    groups: Groups, nodes: list[Node], graph: Graph, order: Sequence[int]
) -> dict[Group, Group]:
    """Copies of some groups, whose lives last while a variable instruction still reads or writes them.

    Whatever took such a register sooner would have to wait for a barrier.
    """
    times = issue_times(graph, order)
    cycles = [times[index] for index in order]
    longer: dict[Group, Group] = {}
    for position, index in enumerate(order):
        timing, node = graph.steps[index].timing, nodes[index]
        if not timing.variable:
            continue
        done = timing.result_time(graph.memory)
        for variables, delay in ((node.reads, timing.read_release), (node.writes, done)):
            end = 2 * bisect_left(cycles, cycles[position] + delay, position + 1) + 1
            for variable in variables:
                if (group := groups.group_of[variable]) not in longer:
                    longer[group] = group.copy()
                longer[group].lanes[groups.lane_of[variable]].add([(2 * position + 1, end, variable)])
    return longer


def _place(groups: Groups, longer: dict[Group, Group]) -> Registers | None:
    """Give each group room for its longer life where there is some. Failing that, pack them tightly."""
    # From the end backwards, since that is where the outputs are pinned.
    free = sorted(groups.free(), key=lambda group: (-group.alignment, -group.end()))
    needed, wished = Registers(groups), Registers(groups)
    for group in groups.pinned.values():
        wished.take(longer.get(group, group), 0)
    for group in free:
        start = wished.lowest(longer.get(group, group))
        if start is None and (start := needed.lowest(group)) is None:
            needed = Registers(groups)
            return None if needed.place(free) else needed
        needed.take(group, start)
        wished.take(longer.get(group, group), start)
    return needed
