"""A program that is being rewritten, with the definition and the users of each virtual register."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import KeysView

from ..ir import Instruction, Operand, Program, Register
from ..ir.operands import register_id, registers_in
from ..ir.walk import Place, uses
from ..targets.target import Target
from ..verifier.faults import verifier
from .meaning import has_effect


def _value(register: Register) -> int:
    """A virtual register as an integer. Tuples of those give the garbage collector nothing to follow."""
    return register_id(register.number, register.file)


def _values_read(insn: Instruction) -> tuple[int, ...]:
    return tuple(
        {
            _value(register)
            for register in [u.register for u in uses(insn) if u.place is not Place.RESULT]
            if register.virtual
        }
    )


def _values_written(insn: Instruction) -> list[int]:
    return [_value(result) for result in insn.results if type(result) is Register and result.virtual]


class Body:
    """Instructions keep their positions; `live` has those that have not been removed."""

    def __init__(self, program: Program, target: Target) -> None:
        self._program, self.target, self.stage = program, target, program.stage
        self._legality = verifier(target, program.stage, program.finished)
        self._acts: list[bool] = []
        # Two instructions have the same epoch if they share a block and nothing acts between them.
        self.epochs: list[int] = []
        epoch = 0
        for block in program.blocks:
            epoch += 1
            for insn in block.instructions:
                self._acts.append(has_effect(insn, target))
                self.epochs.append(epoch)
                epoch += self._acts[-1]
        self.replacements = Counter[int]()
        self.live = dict(enumerate(program.instructions))
        self._reads = {position: _values_read(insn) for position, insn in self.live.items()}
        definitions = defaultdict(list)
        for position, insn in self.live.items():
            for value in _values_written(insn):
                definitions[value].append(position)
        self._definitions = defaultdict(tuple, {value: tuple(found) for value, found in definitions.items()})
        # Each as the keys of a dict, which unlike a set is not tracked while it holds only integers.
        self._users: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.sweep()

    def sweep(self) -> None:
        """Remove all that no effect depends on, and find the users of what is left."""
        self._users.clear()
        needed = {position for position in self.live if self._acts[position]}
        unvisited = list(needed)
        while unvisited:
            position = unvisited.pop()
            for value in self._reads[position]:
                if value not in self._users:
                    new = [p for p in self._definitions[value] if p not in needed]
                    needed.update(new)
                    unvisited += new
                self._users[value][position] = None
        self.live = {position: insn for position, insn in self.live.items() if position in needed}

    def users(self, register: Register) -> KeysView[int]:
        return self._users[_value(register)].keys()

    def definition(self, operand: Operand | None, user: int) -> int | None:
        """The one unguarded instruction that defines a register, and nothing else, before `user`."""
        if type(operand) is not Register or not operand.virtual:
            return None
        positions = self._definitions[_value(operand)]
        if len(positions) != 1 or positions[0] >= user or not (insn := self.live.get(positions[0])):
            return None
        return None if insn.guard or len(insn.results) != 1 or self._acts[positions[0]] else positions[0]

    def defines(self, position: int) -> Register | None:
        """The register that is defined at `position`, and only there."""
        insn = self.live.get(position)
        result = insn.results[0] if insn and insn.results else None
        return (
            result if type(result) is Register and self.definition(result, position + 1) == position else None
        )

    def is_settled(self, operand: Operand, position: int) -> bool:
        """Whether the registers in an operand keep for good the values that they have at `position`."""
        for register in registers_in(operand):
            positions = self._definitions[_value(register)]
            if not register.virtual or len(positions) > 1 or (positions and positions[0] >= position):
                return False
        return True

    def no_worse(self, old: Instruction, new: Instruction) -> bool:
        """A query looks at one source, but a change to it can make another illegal."""
        if not (refusals := self._legality.errors(new)):
            return True
        return Counter(r.kind for r in refusals) <= Counter(r.kind for r in self._legality.errors(old))

    def replace(self, position: int, insn: Instruction) -> None:
        self.replacements[position] += 1
        old, new = self._reads[position], _values_read(insn)
        for value in new:
            self._users[value][position] = None
        self.live[position], self._reads[position] = insn, new
        self._release(position, set(old).difference(new))

    def merge(self, producer: int, consumer: int, insn: Instruction) -> None:
        """Let `insn`, in the producer's place, define what the consumer did."""
        for value in _values_written(insn):
            self._definitions[value] = (producer,)
        self.live[producer] = insn
        del self.live[consumer]

    def _release(self, user: int, values: set[int]) -> None:
        """Take away some uses, and with them each definition that had no other."""
        uses = [(user, value) for value in values]
        while uses:
            user, value = uses.pop()
            self._users[value].pop(user, None)
            if not self._users[value]:
                for position in self._definitions[value]:
                    insn = self.live.get(position)
                    if insn and len(insn.results) == 1 and not self._acts[position]:
                        del self.live[position]
                        uses += [(position, read) for read in self._reads[position]]

    def program(self) -> Program:
        return self._program.with_instructions(
            [self.live[position] for position in span if position in self.live]
            for span in self._program._spans()
        )
