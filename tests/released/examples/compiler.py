"""A small shader compiler: from a lighting formula to checked, scheduled code for three generations of chip.

The front end writes the most naive code there is, the same for any chip but for how inputs are fetched.
"""

from collections import deque
from itertools import count

import nvtarget
from nvtarget import Block, DataFile, DataType, Immediate, Instruction, Memory, Op, Program, Register, Stage


class Value:
    """A float in a virtual register. Arithmetic on values adds instructions to their shader."""

    def __init__(self, shader, register):
        self.shader, self.register = shader, register

    def __add__(self, other):
        return self.shader.apply(Op.ADD, self, other)

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        return self.shader.apply(Op.MUL, self, other)

    def __truediv__(self, other):
        return self.shader.apply(Op.DIV, self, other)

    def __pow__(self, other):
        return self.shader.apply(Op.POW, self, other)

    def __neg__(self):
        return self.shader.apply(Op.NEG, self)


class Shader:
    """The front end: one instruction for each step, and every operand in a register."""

    def __init__(self, target):
        self.instructions = []
        self._numbers = count()
        # Where arithmetic can read inputs they are plain memory, and elsewhere they have an op of their own.
        reads_inputs = DataFile.SHADER_INPUT in target.getOpInfo(Op.ADD).sources[0].files
        self._fetch = Op.LOAD if reads_inputs else Op.VFETCH

    def _define(self, op, sources):
        result = Register(next(self._numbers), virtual=True)
        self.instructions.append(Instruction(op, DataType.F32, [result], sources))
        return Value(self, result)

    def apply(self, op, *arguments):
        values = [a if isinstance(a, Value) else self._define(Op.MOV, [Immediate(a)]) for a in arguments]
        return self._define(op, [value.register for value in values])

    def inputs(self, offset, size):
        return [
            self._define(self._fetch, [Memory(DataFile.SHADER_INPUT, offset + 4 * n)]) for n in range(size)
        ]

    def uniforms(self, offset, size):
        return [self._define(Op.LOAD, [Memory(DataFile.MEMORY_CONST, offset + 4 * n)]) for n in range(size)]

    def output(self, offset, value):
        place = Memory(DataFile.SHADER_OUTPUT, offset)
        self.instructions.append(Instruction(Op.EXPORT, DataType.F32, [], [place, value.register]))

    def dot(self, left, right):
        total = left[0] * right[0]
        for a, b in zip(left[1:], right[1:], strict=True):
            total = self.apply(Op.MAD, a, b, total)
        return total


def lighting(target):
    """Blinn-Phong brightness at a vertex, fading with its depth."""
    shader = Shader(target)
    *normal, depth = shader.inputs(0x80, 4)
    light, halfway = shader.uniforms(0x0, 3), shader.uniforms(0x10, 3)
    shininess, fog = shader.uniforms(0x20, 2)

    length = shader.apply(Op.SQRT, shader.dot(normal, normal))
    diffuse = shader.apply(Op.MAX, -shader.dot(light, normal) / length, 0.0)
    specular = shader.apply(Op.SAT, shader.dot(halfway, normal) / length) ** shininess
    shader.output(0x80, shader.apply(Op.SAT, diffuse * 0.8 + specular + 0.125 - depth * fog))
    return Program([Block([*shader.instructions, Instruction(Op.EXIT)])], Stage.VERTEX)


def allocate(program, target):
    """Real registers for straight-line code. Taking the longest free leaves a scheduler the most room."""
    instructions = program.instructions
    last_use = {register: n for n, insn in enumerate(instructions) for register in insn.reads}
    bytes_of_registers = target.getFileSize(DataFile.GPR) << target.getFileUnit(DataFile.GPR)
    free = deque(Register(number) for number in range(min(16, bytes_of_registers // 4)))
    assigned, code = {}, []
    for n, insn in enumerate(instructions):
        dying = [assigned[register] for register in insn.reads if last_use[register] == n]
        free.extend(sorted(dying, key=lambda register: register.number))
        for register in insn.writes:
            assigned[register] = free.popleft()
        code.append(insn.with_registers(assigned))
    return program.with_instructions([code])


def compile_for(chip):
    # Mesa's own tables are too generous in places.
    target = nvtarget.get_target(chip, ["strict"])
    program = nvtarget.fold(nvtarget.legalize(lighting(target), target), target)
    program = allocate(program, target)
    findings = nvtarget.check(program, target)
    if isinstance(target, nvtarget.TargetGM107):
        program = nvtarget.schedule(program, target)
        findings += nvtarget.find_hazards(program, target)
    if findings:
        raise SystemExit("\n".join(map(str, findings)))
    return target, program


if __name__ == "__main__":
    for chip in ("g80", "gf100", "gm204"):
        target, program = compile_for(chip)
        naive = len(lighting(target).instructions)
        print(f"// {target.chip}: {len(program.instructions)} instructions, from {naive}\n{program}\n")
