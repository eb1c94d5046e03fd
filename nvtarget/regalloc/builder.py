"""Appends nodes to a block, and loads each constant as late as it can."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..ir import Immediate, Instruction, Operand, Register
from ..vocabulary import DataFile, Op
from .code import ANY, NOP, Code, Kind, Node, Variable, added
from .constraints import refusal


class Builder:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.nodes: list[Node] = []
        # The load of each variable that only ever holds one constant, and those that this block still owes.
        self.constants: dict[int, Instruction] = {}
        self.owed: dict[int, None] = {}

    def add(self, node: Node) -> None:
        if self.owed:
            self.load_constants(node.reads)
        self.nodes.append(node)

    def load_constants(self, variables: Iterable[int]) -> None:
        for variable in variables:
            if variable in self.owed:
                del self.owed[variable]
                load = self.constants[variable]
                self.nodes.append(Node(Kind.CONSTANT, load, load, [], [variable]))

    def copy(
        self, origin: Instruction, results: Sequence[int], sources: Sequence[int], guarded: bool = False
    ) -> None:
        """Copy one by one, with `guarded` under the guard of `origin`. A constant is loaded again."""
        variables = self.code.variables
        if [variables[result].file for result in results] != [variables[source].file for source in sources]:
            raise refusal(origin, "Its results and its sources differ in width or in file.")
        guard = self.code.variables_of(origin.guard) if guarded and origin.guard else ()
        if guarded and origin.guard and not guard and origin.guard.modifiers:
            return  # The guard is never true.
        for result, source in zip(results, sources, strict=True):
            if source in self.constants and not guard:
                self.add(Node(Kind.CONSTANT, origin, self.constants[source], [], [result]))
            else:
                self.add(Node(Kind.COPY, origin, NOP, [source, *guard], [result], [result] if guard else ()))

    def fresh(self, like: Iterable[int], temporary: bool = False) -> list[int]:
        """A new variable in the file of each of these."""
        code = self.code
        return [code.new_variable(Variable(code.variables[old].file, None, temporary)) for old in like]

    def padding(self, count: int) -> list[int]:
        return [self.code.new_variable(Variable(DataFile.GPR)) for _ in range(count)]

    def words(self, insn: Instruction, operands: Sequence[Operand], width: int = 1) -> list[int]:
        """The variables of operands that are to be copied. An immediate becomes `width` constants."""
        found: list[int] = []
        for operand in operands:
            if operand.modifiers or not isinstance(operand, Register | Immediate):
                raise refusal(insn, f"Only a plain register or an immediate can stand where {operand} does.")
            if isinstance(operand, Register) and (variables := self.code.variables_of(operand)):
                found += variables
                continue
            bits = operand.bits(insn.source_type) if isinstance(operand, Immediate) else 0
            for word, variable in enumerate(self.padding(width)):
                source = Immediate.from_bits(bits >> 32 * word & 0xFFFF_FFFF)
                self.constants[variable] = added(insn, Op.MOV, [ANY], [source])
                self.owed[variable] = None
                found.append(variable)
        return found
