"""Fitting values into the budget: coalesce, place, and spill what is left over, until all have registers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from itertools import accumulate
from typing import NamedTuple

from ..errors import NvtargetError
from ..ir.operands import REGISTER_LETTERS
from ..vocabulary import DataFile
from .code import Code, Kind
from .constraints import refusal
from .groups import WIDEST, Group, Groups, Registers, widest_then_earliest
from .ranges import Interval, live_ranges, pressure
from .spilling import Spiller
from .webs import live_in

# How many turns a loop is taken to make, and how many levels of nesting count.
LOOP_TURNS, DEEPEST = 8, 4
# A value that lives for more points than this may be worth a mov, to get it out of a wide group.
LONG_LIFE = 24


class Fit(NamedTuple):
    spilled: int
    registers: int
    numbers: dict[int, int]


class Fitting:
    def __init__(self, code: Code, budgets: Mapping[DataFile, int], spill_base: int | None) -> None:
        self.code, self.budgets, self.spiller = code, budgets, Spiller(code, spill_base)
        self.weights = _block_weights(code)
        self.ranges: dict[int, list[Interval]] = {}

    def run(self) -> Fit:
        while True:
            self.ranges = live_ranges(self.code, live_in(self.code))
            groups, victims = self._coalesced()
            if not victims:
                registers = Registers(groups)
                if not registers.place(sorted(groups.free(), key=widest_then_earliest)):
                    registers = self._tightened(registers)
                else:
                    registers = Registers(groups)
                    victims = self._victims(groups, registers.place(self._most_used_first(groups)))
                if not victims:
                    return Fit(self.spiller.spilled, registers.count(), registers.numbers())
            sharers = defaultdict(list)
            for variable in victims:
                sharers[groups.group_of[variable], groups.lane_of[variable]].append(variable)
            self.spiller.spill(sharers.values(), self.ranges)

    def _coalesced(self, apart: Container[int] = ()) -> tuple[Groups, list[int]]:
        """The groups, with the ends of each copy tied if they can be. Those in loops come first.

        Only general registers have a mov. Also gives what to spill so that the other copies go through one.
        The variables in `apart` join no wide operand.
        """
        code, groups, victims = self.code, Groups(self.code, self.ranges, self.budgets), []
        if groups.unmet:
            raise self._no_room(groups.unmet[:1])
        for block in sorted(range(len(code.blocks)), key=lambda block: -self.weights[block]):
            for copy in [node for node in code.blocks[block] if node.kind is Kind.COPY]:
                ends = result, source = copy.writes[0], copy.reads[0]
                if (result in apart or source in apart) and any(
                    code.variables[end].temporary for end in ends
                ):
                    continue
                if not groups.join(result, source) and code.variables[result].file is not DataFile.GPR:
                    if not (spillable := list(filter(self._can_spill, ends))):
                        raise self._no_room([result])
                    victims.append(spillable[0])
        return groups, list(dict.fromkeys(victims))

    def _tightened(self, placed: Registers) -> Registers:
        """Values that each linger in one lane of a group can hold many groups open. If so, copy them out."""
        needed = max(pressure(self.code, self.ranges, DataFile.GPR))
        if placed.count() <= needed + WIDEST:
            return placed
        lingering = {
            member
            for group, start in placed.starts.items()
            if group.alignment == WIDEST and start + len(group.lanes) > needed
            for member in group.members
            if sum(end - start for start, end, _ in self.ranges[member]) > LONG_LIFE
        }
        groups, victims = self._coalesced(lingering)
        other = Registers(groups)
        fits = not victims and not other.place(sorted(groups.free(), key=widest_then_earliest))
        return other if fits and other.count() < placed.count() - 1 else placed

    def _can_spill(self, variable: int) -> bool:
        file, number, temporary = self.code.variables[variable]
        if temporary or number is not None or variable in self.code.undefined:
            return False
        return bool(self.budgets[file] and self.code.book.ask("spill_file", file=file).answer)

    def _most_used_first(self, groups: Groups) -> list[Group]:
        """Those that cannot be spilled, and then the others by how densely they are used."""
        uses: Counter[int] = Counter()
        for weight, nodes in zip(self.weights, self.code.blocks, strict=True):
            for node in nodes:
                for variable in node.reads + node.writes:
                    uses[variable] += weight

        def rank(group: Group) -> tuple[float, ...]:
            costs = [uses[member] for member in group.members if self._can_spill(member)]
            return (1, -sum(costs) / group.length()) if costs else (0, *widest_then_earliest(group))

        return sorted(groups.free(), key=rank)

    def _victims(self, groups: Groups, homeless: list[Group]) -> list[int]:
        """What to spill. If a group has nothing of its own, values in pinned registers make way."""
        victims: dict[Group, list[int]] = {}
        for group in homeless:
            for candidate in (group, groups.pinned[group.file]):
                if candidate not in victims:
                    victims[candidate] = list(filter(self._can_spill, candidate.members))
                if victims[candidate]:
                    break
            else:
                raise self._no_room(group.members)
        return [variable for variables in victims.values() for variable in variables]

    def _no_room(self, variables: list[int]) -> NvtargetError:
        """The refusal of the first instruction that touches one of these variables."""
        code, wanted = self.code, set(variables)
        nodes = [
            node for nodes in code.blocks for node in nodes if wanted.intersection(node.reads + node.writes)
        ]
        insn, file = (
            min(nodes, key=lambda node: node.kind is Kind.MARK).origin,
            code.variables[variables[0]].file,
        )
        spill, kind, budget = (
            code.book.ask("spill_file", file=file),
            f"${REGISTER_LETTERS[file]}",
            self.budgets[file],
        )
        if not budget:
            return refusal(insn, f"The chip has no {kind} registers.")
        if spill.answer is None:
            return refusal(
                insn, f"Too many {kind} values are live at once: the chip holds {budget}. {spill.rule.why}"
            )
        return refusal(insn, f"A budget of {budget} {kind} registers is too small for it and the outputs.")


def _block_weights(code: Code) -> list[int]:
    """How often each block runs, taking each jump backwards to close a loop."""
    steps = [0] * (len(code.blocks) + 1)
    for block, sources in enumerate(code.flow.predecessors):
        if (last := max(sources, default=-1)) >= block:
            steps[block] += 1
            steps[last + 1] -= 1
    return [LOOP_TURNS ** min(depth, DEEPEST) for depth in accumulate(steps[:-1])]
