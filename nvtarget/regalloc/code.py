"""A program as allocation and renaming see it: nodes that read and write variables of one register each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import attrs

from ..analysis.cfg import ControlFlow
from ..errors import require
from ..ir import Instruction, Program, Register
from ..ir.instruction import replace_registers, shape_of, with_control
from ..ir.operands import LARGEST, PLAIN, REGISTER_LETTERS, Half
from ..ir.walk import Place, Use, uses
from ..ops import Leaves
from ..rules.lists.allocation import Tie
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, DataType, Modifier, Op
from .constraints import builtin_number, call_reads, constraints_for


class Kind(Enum):
    INSTRUCTION = auto()
    # An instruction that loads a constant, and so can be repeated, moved or dropped.
    CONSTANT = auto()
    # A mov, unless both ends get one register. A second read is the guard of its origin.
    COPY = auto()
    # These two are no instructions. One begins or ends a life, and the other makes a variable undefined.
    MARK = auto()
    FORGET = auto()


class Variable(NamedTuple):
    file: DataFile
    # The number that it must have, if any.
    number: int | None = None
    # It only carries a value to or from one instruction, so spilling it would gain nothing.
    temporary: bool = False


@attrs.define(eq=False)
class Node:
    """`reads` and `writes` follow the order of `uses(insn)`, and end with any that it does not name.

    Both lists are only ever changed in place, since `runs` refers to them.
    """

    kind: Kind
    # The instruction of the program that this stands for or serves.
    origin: Instruction
    insn: Instruction
    reads: list[int]
    writes: list[int]
    # The writes that can leave the old value there.
    kept: Sequence[int] = ()
    # The wide operands, whose variables need consecutive registers.
    runs: Sequence[tuple[list[int], slice]] = ()
    # Where in `reads` the variable is that shares the register of the first write.
    tied: int | None = None
    reads_late: bool = False
    reach: int | None = None


class Code:
    """The nodes of each basic block. Variables are indexes into `variables`."""

    def __init__(self, program: Program, target: Target) -> None:
        self.program, self.target, self.instructions = program, target, program.instructions
        self.book = book = rulebook(target)
        self.flow, self.constraints = ControlFlow.of(program), constraints_for(book)
        self.blocks: list[list[Node]] = [[] for _ in self.flow.spans]
        self.variables: list[Variable] = []
        # Those that are read where no write can reach. They may hold anything, and are never live.
        self.undefined: set[int] = set()
        # The virtual halves that lie in the high half of their register.
        self.high_halves: set[int] = set()
        self._names: dict[tuple[DataFile, int, int, bool, bool], tuple[int, ...]] = {}
        self._allocated: dict[tuple[DataFile, int], int] = {}
        # Tesla's $r63 is an ordinary register in a program that writes it.
        results = [result for insn in self.instructions for result in insn.results]
        written = {(r.file, r.number) for r in results if type(r) is Register and not r.virtual}
        self._constant = {
            (file, number)
            for file in REGISTER_LETTERS
            for number in book.constant_registers(file, False)
            if (file, number) not in written or number in book.constant_registers(file, True)
        }
        # One for each instruction, as it stands. A pass puts them, or others in their place, into `blocks`.
        self.nodes = [self.node(insn, insn) for insn in self.instructions]

    def new_variable(self, variable: Variable) -> int:
        self.variables.append(variable)
        return len(self.variables) - 1

    def variables_of(self, register: Register) -> tuple[int, ...]:
        """One for each of its registers, or none if it always reads the same."""
        file, number = register.file, register.number
        name = file, number, register.count, register.virtual, register.half == "s"
        found = self._names.get(name)
        if found is None:
            if register.virtual:
                found = tuple([self.new_variable(Variable(file)) for _ in range(register.count)])
            elif (file, number) in self._constant:
                found = ()
            else:
                found = tuple(self.allocated(file, range(number, number + register.count)))
            self._names[name] = found
        return found

    def allocated(self, file: DataFile, numbers: Iterable[int]) -> Iterator[int]:
        """The variables of some `$` registers."""
        for number in numbers:
            if (file, number) not in self._allocated:
                self._allocated[file, number] = self.new_variable(Variable(file, number))
            yield self._allocated[file, number]

    def side(self, half: Register) -> Half:
        """Which half of its register a half is, "l" or "h"."""
        if half.half != "s":
            return half.half
        return "l" if self.high_halves.isdisjoint(self.variables_of(half)) else "h"

    def alias(self, register: Register, variables: Sequence[int]) -> None:
        """Let a virtual register stand for these variables from now on."""
        self._names[register.file, register.number, register.count, True, register.half == "s"] = tuple(
            variables
        )

    def name_for(self, variables: Sequence[int]) -> Register:
        """A new virtual register that stands for these variables."""
        number = LARGEST - len(self._names)
        while (DataFile.GPR, number, len(variables), True, False) in self._names:
            number -= 1
        register = Register(number, virtual=True, count=len(variables))
        self.alias(register, variables)
        return register

    def node(self, insn: Instruction, origin: Instruction) -> Node:
        rules = self.constraints(origin)
        node = Node(Kind.INSTRUCTION, origin, insn, [], [], reads_late=rules.keeps_address)
        node.reach = rules.register_reach
        tied_slot = TIED_SLOTS.get(rules.tie)
        for register, place, slot, _ in uses(insn):
            variables = self.variables_of(register)
            side = node.writes if place is _RESULT else node.reads
            if len(variables) > 1:
                node.runs = [*node.runs, (side, slice(len(side), len(side) + len(variables)))]
            if slot == tied_slot and place is Place.SOURCE and variables and node.writes:
                node.tied = len(side)
            if register.half in ("l", "h") and place is _RESULT:
                node.kept = variables
            side += variables
        if insn.op is Op.CALL:
            node.reads += self.allocated(DataFile.GPR, range(call_reads(self.book, insn).answer or 0))
            for file in REGISTER_LETTERS:
                count = self.book.ask("call_writes", builtin=builtin_number(insn), file=file).answer
                node.writes += self.allocated(file, range(count))
        if insn.guard or rules.keeps_lanes:
            node.kept = node.writes.copy()
        return node

    def register_count(self) -> int:
        """The highest `$r` that the program touches, plus one."""
        return max([number + 1 for file, number in self._allocated if file is DataFile.GPR], default=0)

    def ways_out(self) -> Iterator[tuple[int, Node]]:
        """Each node at which control leaves the program, with its block. Marks the end of the last one."""
        labels = {block.label for block in self.program.blocks}
        falls = True
        for block, nodes in enumerate(self.blocks):
            leaves = shape_of(nodes[-1].insn).leaves if nodes else Leaves.NEVER
            falls = leaves not in (Leaves.JUMP, Leaves.EXIT) or nodes[-1].insn.guard is not None
            if leaves is Leaves.JUMP:
                target, edges = nodes[-1].insn.target, self.program.blocks[self.flow.owners[block]].edges
                targets = {target} if target else {edge.target for edge in edges}
                if not targets or not targets <= labels:
                    yield block, nodes[-1]
            elif leaves is Leaves.EXIT:
                yield block, nodes[-1]
        if falls:
            self.blocks[-1].append(Node(Kind.MARK, self.instructions[-1], NOP, [], []))
            yield len(self.blocks) - 1, self.blocks[-1][-1]

    def numbered(self, numbers: Mapping[int, int]) -> Program:
        """The program, with each variable in the register of its number."""
        bodies: list[list[Instruction]] = [[] for _ in self.program.blocks]
        for owner, nodes in zip(self.flow.owners, self.blocks, strict=True):
            for node in nodes:
                if node.kind is Kind.COPY:
                    if numbers[node.reads[0]] != numbers[node.writes[0]]:
                        bodies[owner].append(_mov(node, numbers))
                elif node.kind is not Kind.MARK:
                    bodies[owner].append(self._numbered(node, numbers))
        return self.program.with_instructions(bodies)

    def _numbered(self, node: Node, numbers: Mapping[int, int]) -> Instruction:
        reads, writes = node.reads[::-1], node.writes[::-1]

        def new(use: Use) -> Register:
            old, side = use.register, writes if use.place is _RESULT else reads
            if not old.virtual and (old.file, old.number) in self._constant:
                return old
            first = side[-1]
            del side[-old.count :]
            return _register(numbers[first], old.file, old.count, old.half and self.side(old), old.modifiers)

        insn = replace_registers(node.insn, new)
        return with_control(insn, None) if insn.control else insn


_RESULT = Place.RESULT  # Looking up an enum member is slow.
NOP = Instruction(Op.NOP)
# The source that each tie puts in the registers of the result.
TIED_SLOTS = {Tie.ADDEND: 2, Tie.SOURCES: 0}


@lru_cache(1 << 12)
def _register(
    number: int, file: DataFile, count: int = 1, half: Half = "", modifiers: Modifier = PLAIN
) -> Register:
    return Register(number, file, count=count, half=half, modifiers=modifiers)


def _mov(copy: Node, numbers: Mapping[int, int]) -> Instruction:
    origin, guard, condition = copy.origin, None, None
    if origin.guard and len(copy.reads) > 1:
        guard = _register(numbers[copy.reads[1]], origin.guard.file).with_modifiers(origin.guard.modifiers)
        condition = origin.guard_condition
    result, source = (_register(numbers[side[0]], DataFile.GPR) for side in (copy.writes, copy.reads))
    return Instruction(
        Op.MOV,
        DataType.U32,
        [result],
        [source],
        guard=guard,
        guard_condition=condition,
        location=origin.location,
    )


def register_count(program: Program, target: Target) -> int:
    """The general registers that a thread needs for an allocated program: the highest one, plus one."""
    return Code(require(program, Program, "program"), require(target, Target, "target")).register_count()
