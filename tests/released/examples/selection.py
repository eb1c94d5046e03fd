"""Instruction selection: ask the target what each instruction can take, and load the rest."""

from itertools import count

import nvtarget
from nvtarget import DataFile, DataType, Immediate, Instruction, Memory, Op, Register, Stage


def select(target):
    """Code for max(input * uniform + 0.5, 2.0)."""
    code = []
    registers = (Register(number, virtual=True) for number in count())

    def emit(op, *operands):
        insn = Instruction(op, DataType.F32, [next(registers)], [next(registers) for _ in operands])
        for slot, operand in enumerate(operands):
            if isinstance(operand, Register) or target.insnCanLoad(insn, slot, operand, Stage.VERTEX):
                insn = insn.with_source(slot, operand)
            else:
                load = Op.MOV if isinstance(operand, Immediate) else Op.LOAD
                code.append(Instruction(load, DataType.F32, [insn.sources[slot]], [operand]))
        code.append(insn)
        return insn.results[0]

    product = emit(Op.MUL, Memory(DataFile.SHADER_INPUT, 0x0), Memory(DataFile.MEMORY_CONST, 0x10))
    emit(Op.MAX, emit(Op.ADD, product, Immediate(0.5)), Immediate(2.0))
    return code


if __name__ == "__main__":
    for name in ("g80", "gm204"):
        target = nvtarget.get_target(name)
        print(target.chip, *select(target), sep="\n    ")
