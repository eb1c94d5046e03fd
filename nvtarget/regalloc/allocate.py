"""Register allocation: lower to copies, find values, coalesce, place, and spill until everything fits."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from ..errors import NvtargetError, require, require_within
from ..ir import Program
from ..ir.operands import REGISTER_LETTERS
from ..rules.rulebook import Rulebook
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, Op
from .code import Code, Kind, Node
from .constraints import refusal
from .groups import Group, Groups, Registers, widest_then_longest
from .lowering import Lowering
from .ranges import live_ranges
from .spilling import Spiller
from .webs import flow_forwards, inputs, split_into_webs

# How many turns a loop is taken to make, and how many levels of nesting count.
LOOP_TURNS, DEEPEST = 8, 4


class _Outcome(NamedTuple):
    spilled: int
    registers: int
    code: Code
    numbers: dict[int, int]


def allocate(
    program: Program,
    target: Target,
    registers: int | None = None,
    reorder: bool = False,
    spill_base: int | None = None,
) -> Program:
    """The program on real registers, of which at most `registers` are general ones.

    Values that do not fit go to `l[]`, from `spill_base` on or else after what the program names. With
    `reorder` the instructions of each block may take another order, if that needs fewer registers.
    """
    require(program, Program, "program"), require(reorder, bool, "reorder")
    book = rulebook(require(target, Target, "target"))
    budgets = register_budgets(book, registers)
    if spill_base is not None:
        require_within(spill_base, 0, target.getFileSize(DataFile.MEMORY_LOCAL), "spill_base")
    if not program.instructions:
        return program
    code = Code(program, book)
    Lowering(code).run()
    given = inputs(code)
    _mark_outputs(code)
    split_into_webs(code, given)
    best = _fit(code, budgets, spill_base)
    return best.code.numbered(best.numbers)


def register_budgets(book: Rulebook, registers: int | None) -> dict[DataFile, int]:
    budgets = {file: book.ask("register_budget", file=file).answer for file in REGISTER_LETTERS}
    if registers is not None:
        budgets[DataFile.GPR] = min(budgets[DataFile.GPR], require_within(registers, 1, 1 << 16, "registers"))
    return budgets


def _mark_outputs(code: Code) -> None:
    """Each way out reads the `$` registers that the program wrote, unless a call has taken them since."""
    allocated = {index for index, variable in enumerate(code.variables) if variable.number is not None}
    changes = [
        {
            variable: node.kind is not Kind.FORGET and node.insn.op is not Op.CALL
            for node in nodes
            for variable in node.writes
            if variable in allocated and not (node.insn.op is Op.CALL and node.kept)
        }
        for nodes in code.blocks
    ]
    written: list[set[int]] = [set() for _ in changes]
    flow_forwards(code.flow, written, changes, [allocated] * len(changes))
    for block, node in code.ways_out():
        outputs = dict.fromkeys(written[block], True) | changes[block]
        node.reads += sorted(variable for variable in outputs if outputs[variable])


def _fit(code: Code, budgets: Mapping[DataFile, int], spill_base: int | None) -> _Outcome:
    spiller, weights = Spiller(code, spill_base), _block_weights(code)
    while True:
        ranges = live_ranges(code)
        groups = Groups(code, ranges, budgets)
        for node in groups.unmet:
            raise _no_room(code, budgets, node, node.writes[0] if node.writes else node.reads[0])
        for variable in groups.unpinned:
            raise _no_room(code, budgets, _first_node(code, {variable}), variable)
        victims = _coalesce(code, groups, weights)
        if not victims:
            registers = Registers(groups)
            if registers.place(sorted(groups.free(), key=widest_then_longest)):
                registers = Registers(groups)
                victims = _victims(groups, registers.place(_most_used_first(groups, weights)))
            if not victims:
                return _Outcome(spiller.spilled, registers.count(), code, groups.numbers(registers.starts))
        sharers = defaultdict(list)
        for variable in victims:
            sharers[groups.group_of[variable], groups.lane_of[variable]].append(variable)
        spiller.spill(sharers.values(), ranges)


def _block_weights(code: Code) -> list[int]:
    """How often each block runs, taking each jump backwards to close a loop."""
    steps = [0] * (len(code.blocks) + 1)
    for block, sources in enumerate(code.flow.predecessors):
        if (last := max(sources, default=-1)) >= block:
            steps[block] += 1
            steps[last + 1] -= 1
    return [LOOP_TURNS ** min(depth, DEEPEST) for depth in accumulate(steps[:-1])]


def _coalesce(code: Code, groups: Groups, weights: list[int]) -> list[int]:
    """Tie the ends of each copy, those in loops first. Only general registers have a mov: gives what must
    be spilled so that the other copies go through one."""
    victims = []
    for block in sorted(range(len(weights)), key=lambda block: -weights[block]):
        for node in code.blocks[block]:
            if node.kind is not Kind.COPY or groups.join(result := node.writes[0], source := node.reads[0]):
                continue
            if code.variables[result].file is not DataFile.GPR:
                ends = [end for end in (result, source) if _can_spill(groups, end)]
                if not ends:
                    raise _no_room(code, groups.budgets, node, result)
                victims.append(ends[0])
    return list(dict.fromkeys(victims))


def _can_spill(groups: Groups, variable: int) -> bool:
    code = groups.code
    file, number, temporary = code.variables[variable]
    if temporary or number is not None or variable in code.undefined:
        return False
    return bool(groups.budgets[file] and code.book.ask("spill_file", file=file).answer)


def _most_used_first(groups: Groups, weights: list[int]) -> list[Group]:
    """Those that cannot be spilled, and then by how densely they are used."""
    uses: Counter[int] = Counter()
    for weight, nodes in zip(weights, groups.code.blocks, strict=True):
        for node in nodes:
            for variable in node.reads + node.writes:
                uses[variable] += weight

    def rank(group: Group) -> tuple[float, ...]:
        cost = [uses[member] for member in group.members if _can_spill(groups, member)]
        return (
            (1, -sum(cost) / group.length()) if cost else (0, *widest_then_longest(group)[:2], group.start())
        )

    return sorted(groups.free(), key=rank)


def _victims(groups: Groups, homeless: list[Group]) -> list[int]:
    """What to spill. Where that cannot help a group, the values that joined pinned registers make way."""
    victims: dict[Group, list[int]] = {}
    for group in homeless:
        for candidate in (group, groups.pinned[group.file]):
            if candidate not in victims:
                victims[candidate] = [member for member in candidate.members if _can_spill(groups, member)]
            if victims[candidate]:
                break
        else:
            node = _first_node(groups.code, set(group.members))
            raise _no_room(groups.code, groups.budgets, node, group.members[0])
    return [variable for variables in victims.values() for variable in variables]


def _first_node(code: Code, variables: set[int]) -> Node:
    nodes = [
        node for nodes in code.blocks for node in nodes if not variables.isdisjoint(node.reads + node.writes)
    ]
    return min(nodes, key=lambda node: node.kind is Kind.MARK)


def _no_room(code: Code, budgets: Mapping[DataFile, int], node: Node, variable: int) -> NvtargetError:
    file = code.variables[variable].file
    spill, letter = code.book.ask("spill_file", file=file), REGISTER_LETTERS[file]
    if not budgets[file]:
        return refusal(node.origin, f"The chip has no ${letter} registers.")
    if spill.answer is None:
        reason = f"More values need a ${letter} register at once than the {budgets[file]} that the chip has."
        return refusal(node.origin, f"{reason} {spill.rule.why}")
    return refusal(
        node.origin, f"A budget of {budgets[file]} ${letter} registers is too small for it and the outputs."
    )
