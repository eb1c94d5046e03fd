"""Spilling: values that found no register live in `l[]`, or for a predicate in a general register."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush

from ..errors import NvtargetError
from ..ir import Immediate, Instruction, Memory, Register
from ..ir.operands import registers_in
from ..verifier.faults import verifier
from ..vocabulary import DataFile, DataType, Op
from .code import NOP, Code, Kind, Node, Variable
from .constraints import refusal
from .ranges import Interval

SLOT_BYTES = 4

# A slot of local memory, a variable in a general register, or the instruction that loads the value again.
Home = Memory | int | Instruction


class Spiller:
    def __init__(self, code: Code, base: int | None) -> None:
        self._code, self._base = code, base
        self._homes: dict[int, Home] = {}
        self.spilled = 0

    def spill(self, sharers: Iterable[list[int]], ranges: Mapping[int, list[Interval]]) -> None:
        """Spill some lists of variables. Those of one list never clash, and share a home."""
        code, writers = self._code, dict[int, list[Node]]()
        for node in (node for nodes in code.blocks for node in nodes):
            for variable in node.writes:
                writers.setdefault(variable, []).append(node)
        self._homes, in_memory = {}, []
        for variables in sharers:
            self.spilled += 1
            for variable in variables:
                if [node.kind for node in writers.get(variable, ())] == [Kind.CONSTANT]:
                    self._homes[variable] = writers[variable][0].insn
            if not (stored := [variable for variable in variables if variable not in self._homes]):
                continue
            if code.book.ask("spill_file", file=code.variables[stored[0]].file).answer is DataFile.GPR:
                self._homes.update(dict.fromkeys(stored, code.new_variable(Variable(DataFile.GPR))))
            else:
                in_memory.append(stored)
        if in_memory:
            self._give_slots(in_memory, ranges)
        for nodes in code.blocks:
            nodes[:] = [new for node in nodes for new in self._rewritten(node)]

    def _give_slots(self, sharers: list[list[int]], ranges: Mapping[int, list[Interval]]) -> None:
        """A slot is used again once the last interval of its value has ended."""
        top = self._first_slot() if self._base is None else -(-self._base // SLOT_BYTES) * SLOT_BYTES
        lives = [
            (min(ranges[v][0][0] for v in some), max(ranges[v][-1][1] for v in some), some)
            for some in sharers
        ]
        taken: list[tuple[int, int]] = []
        for start, end, variables in sorted(lives):
            if taken and taken[0][0] <= start:
                offset = heappop(taken)[1]
            else:
                offset, top = top, top + SLOT_BYTES
            heappush(taken, (end, offset))
            self._homes.update(dict.fromkeys(variables, Memory(DataFile.MEMORY_LOCAL, offset)))
        self._base = top
        last = self._store(NOP, Memory(DataFile.MEMORY_LOCAL, top - SLOT_BYTES), sharers[0][0]).insn
        for fault in verifier(self._code.target, None, False).errors(last):
            raise NvtargetError(f"cannot spill to {last.sources[0]}. {fault.rule.why}")

    def _first_slot(self) -> int:
        end = 0
        for insn in self._code.instructions:
            for operand in insn.results + insn.sources:
                if isinstance(operand, Memory) and operand.file is DataFile.MEMORY_LOCAL:
                    if any(map(self._code.variables_of, registers_in(operand))):
                        reason = (
                            "The program must spill, and this index could reach any slot: give spill_base."
                        )
                        raise refusal(insn, reason)
                    index = operand.index.bits(DataType.U64) if isinstance(operand.index, Immediate) else 0
                    end = max(end, index + operand.offset + max(insn.type.size, insn.source_type.size))
        return -(-end // SLOT_BYTES) * SLOT_BYTES

    def _rewritten(self, node: Node) -> list[Node]:
        homes, origin = self._homes, node.origin
        if homes.keys().isdisjoint(node.reads) and homes.keys().isdisjoint(node.writes):
            return [node]
        if node.kind is Kind.MARK:
            stand_ins = [homes.get(variable, variable) for variable in node.writes]
            node.writes[:] = [home for home in stand_ins if isinstance(home, int)]
            return [node]
        if node.kind is Kind.CONSTANT and isinstance(homes[node.writes[0]], Instruction):
            return []
        if node.kind is Kind.COPY and len(node.reads) == 1:
            (source,), (result,) = node.reads, node.writes
            if result not in homes:
                return [self._load(origin, result, homes[source])]
            if source not in homes:
                return [self._store(origin, homes[result], source)]
            if homes[result] == homes[source]:
                return []
        variables = self._code.variables
        temporaries = {
            variable: self._code.new_variable(Variable(variables[variable].file, temporary=True))
            for variable in dict.fromkeys(node.reads + node.writes)
            if variable in homes
        }
        read = [variable for variable in temporaries if variable in node.reads or variable in node.kept]
        loads = [self._load(origin, temporaries[variable], homes[variable]) for variable in read]
        stores = [
            self._store(origin, homes[old], new) for old, new in temporaries.items() if old in node.writes
        ]
        node.kept = [temporaries.get(variable, variable) for variable in node.kept]
        for side in (node.reads, node.writes):
            side[:] = [temporaries.get(variable, variable) for variable in side]
        return [*loads, node, *stores]

    def _load(self, origin: Instruction, variable: int, home: Home) -> Node:
        if isinstance(home, Instruction):
            return Node(Kind.CONSTANT, origin, home, [], [variable])
        if isinstance(home, int):
            return self._convert(origin, variable, home)
        load = Instruction(
            Op.LOAD, DataType.U32, [self._register(variable)], [home], location=origin.location
        )
        return Node(Kind.INSTRUCTION, origin, load, [], [variable])

    def _store(self, origin: Instruction, home: Home, variable: int) -> Node:
        if isinstance(home, int):
            return self._convert(origin, home, variable)
        assert isinstance(home, Memory), "only its own load writes a constant"
        store = Instruction(
            Op.STORE, DataType.U32, [], [home, self._register(variable)], location=origin.location
        )
        return Node(Kind.INSTRUCTION, origin, store, [variable], [])

    def _convert(self, origin: Instruction, result: int, source: int) -> Node:
        operands = [self._register(result)], [self._register(source)]
        cvt = Instruction(Op.CVT, DataType.U8, *operands, location=origin.location)
        return Node(Kind.INSTRUCTION, origin, cvt, [source], [result])

    def _register(self, variable: int) -> Register:
        return Register(0, self._code.variables[variable].file, virtual=True)
