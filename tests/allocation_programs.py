"""Programs to allocate: random ones, and finished ones put back on virtual registers."""

import re

from allocation_checker import is_zero, registers_of
from hypothesis import strategies as st

from nvtarget import Register, parse_program


class Writer:
    """Writes a program with loops, guards and wide values, in which registers are written many times."""

    def __init__(self, random, chip):
        self.random, self.chip, self.tesla = random, chip, chip < 0xC0
        self.words = [f"%r{n}" for n in range(random.randint(3, 24))]
        self.pairs = [f"%r{100 + n}d" for n in range(random.randint(1, 3))]
        self.quads = [f"%r{200 + n}q" for n in range(2)]
        self.guards = [f"%{'c' if self.tesla else 'p'}{300 + n}" for n in range(random.randint(1, 9))]
        self.fresh = iter(range(1000, 1 << 20))

    def some(self, count):
        return " ".join(self.random.choices(self.words, k=count))

    def distinct(self, count):
        return " ".join(self.random.sample(self.words, count))

    def guard(self, register=None, holds=None):
        register = register or self.random.choice(self.guards)
        holds = self.random.random() < 0.5 if holds is None else holds
        return (
            f"{'ne' if holds else 'eq'} {register}" if self.tesla else f"{'' if holds else 'not '}{register}"
        )

    def guardable(self):
        choice, some, distinct = self.random.choice, self.some, self.distinct
        pair, quad = choice(self.pairs), choice(self.quads)
        address = f"g[{some(1) if self.tesla else choice([pair, some(1)])}+0x0]"
        lines = [
            f"add f32 {some(3)}",
            f"mad f32 {some(4)}",
            f"mov u32 {some(2)}",
            f"mov u32 {some(2)}",
            f"rcp f32 {some(2)}",
            f"add f64 {pair} {choice(self.pairs)} {choice(self.pairs)}",
            f"set u8 {choice(self.guards)} lt f32 {some(2)}",
            f"ld u64 {{ {distinct(2)} }} {address}",
            f"ld u64 {pair} {address}",
            f"ld b128 {quad} {address}",
            f"st b128 # {address} {quad}",
            f"st b128 # {address} {some(4)}",
            f"st b128 # {address} {pair} {choice(self.pairs)}",
            f"st u32 # l[0x4] {some(1)}",
            f"ld u32 {some(1)} l[0x4]",
            f"tex 2D $r0 $s0 r_ba f32 {{ {distinct(3)} }} {some(2)}",
            f"texlod 3D $r0 $s0 rg__ f32 {{ {distinct(2)} }} {some(4)}",
        ]
        if not self.tesla:
            lines += [
                f"mad f32 {some(2)} 0x3f800001 {some(1)}",
                f"atom cas u32 {some(1)} {address} {pair} {pair}",
            ]
        return choice(lines)

    def statement(self):
        choice, some, kind = self.random.choice, self.some, self.random.randrange(20)
        a, b, guard = f"%r{next(self.fresh)}", f"%r{next(self.fresh)}", choice(self.guards)
        if kind == 0:
            return [f"merge u64 {choice(self.pairs)} {some(2)}"]
        if kind == 1:
            return [f"split u64 {{ {self.distinct(2)} }} {choice(self.pairs)}"]
        if kind == 2:
            return [f"split b128 {{ {choice(self.pairs)} {self.distinct(2)} }} {choice(self.quads)}"]
        if kind == 3:
            lines = [
                f"{self.guard(guard, True)} mov u32 {a} {some(1)}",
                f"{self.guard(guard, False)} rcp f32 {b} {some(1)}",
            ]
            extra = [f"union u32 {some(1)} {b} {a}"] if self.random.random() < 0.3 else []
            return [*lines, f"union u32 {some(1)} {a} {b}", *extra]
        if kind == 4:
            return [
                f"mov u32 {a} 0x{self.random.getrandbits(32):08x}",
                f"st b128 # l[0x10] {a} {some(2)} {a}",
            ]
        if kind == 5:
            self.words.append(a)
            return [choice([f"ld u32 {a} c0[0x{4 * len(self.words):x}]", f"nop u32 {a}"])]
        if kind == 6 and self.tesla:
            factor = choice([f"{b}s", "0x1234"])
            joined = f"merge u32 {some(1)} {choice([a, b])}s {choice([a, b])}s"
            return [f"split u32 {{ {a}s {b}s }} {some(1)}", f"mul u32 {some(1)} u16 {a}s {factor}", joined]
        if kind == 6:
            arguments = [f"mov u32 $r0 {some(1)}", f"mov u32 $r1 {some(1)}"]
            return [*arguments, f"call abs BUILTIN:{self.random.randrange(4)}", f"mov u32 {some(1)} $r1"]
        if kind == 7:
            carry = f"%c{next(self.fresh)}"
            return [f"add u32 {{ {some(1)} {carry} }} {some(2)}", f"add u32 {some(3)} {carry}"]
        return [f"{self.guard()} {self.guardable()}" if kind < 12 else self.guardable()]

    def program(self):
        random, count = self.random, self.random.randint(1, 7)
        jumps = [(random.randrange(1, count + 1), random.random() < 0.8) for _ in range(count)]
        jumps = [jump if random.random() < 0.7 else None for jump in jumps]
        entered = [
            {block - 1} if block and (not jumps[block - 1] or jumps[block - 1][1]) else set()
            for block in range(count + 1)
        ]
        for block, jump in enumerate(jumps):
            if jump:
                entered[jump[0]].add(block)
        lines = [
            "BB:0",
            *[f"ld u32 {word} g[{self.words[0]}+0x0]" for word in self.words if random.random() < 0.9],
        ]
        lines += [f"set u8 {guard} lt f32 {self.some(2)}" for guard in self.guards]
        for block, jump in enumerate([*jumps, None]):
            if block:
                lines.append(f"BB:{block}")
                for kind, names in (("u32", self.words), ("u64", self.pairs), ("u8", self.guards)):
                    for result in (
                        random.sample(names, min(random.randrange(3), len(names))) if entered[block] else ()
                    ):
                        lines.append(
                            f"phi {kind} {result} {' '.join(random.choices(names, k=len(entered[block])))}"
                        )
            lines += [line for _ in range(random.randrange(9)) for line in self.statement()]
            if jump:
                lines.append(f"{self.guard() if jump[1] else ''} bra BB:{jump[0]}")
        lines += [f"st u32 # g[{self.words[0]}+0x0] {word}" for word in self.words if random.random() < 0.7]
        lines += [f"mov u32 $r{n} {self.some(1)}" for n in range(random.randrange(5))]
        return re.sub(r"^BB:\d+$", r"\g<0> (0 instructions)", "\n".join([*lines, "exit - #"]), flags=re.M)


def random_programs(chip):
    return st.randoms(use_true_random=True).map(lambda random: parse_program(Writer(random, chip).program()))


def back_on_virtual_registers(program, chip, outputs=4):
    """A finished program with `%rN` for `$rN`, so that each holds many values in turn.

    Wide operands are merged before their instruction and split after it. Texbars, join prefixes
    and exit flags go.
    """
    lines, fresh = [], iter(range(1000, 1 << 30))
    for block in program.blocks:
        lines += [
            f"{block.label} (0 instructions)",
            *[f" -> {edge.target} ({edge.kind})" for edge in block.edges],
        ]
        for insn in block.instructions:
            if insn.op.value == "texbar":
                continue
            before, after, names = [], [], {}
            for register in registers_of(insn):
                plain = Register(register.number, register.file, count=register.count, half=register.half)
                if is_zero(plain, chip):
                    continue
                parts = " ".join(f"%r{plain.number + n}" for n in range(plain.count))
                if plain.count == 1:
                    names[plain] = Register(plain.number, plain.file, virtual=True, half=plain.half)
                    continue
                wide = names.setdefault(plain, Register(next(fresh), virtual=True, count=plain.count))
                type = {2: "u64", 3: "b96", 4: "b128"}[plain.count]
                is_result = any(register is result for result in insn.results)
                if insn.guard or not is_result:
                    before.append(f"merge {type} {wide} {parts}")
                if is_result:
                    after.append(f"split {type} {{ {parts} }} {wide}")
            text = str(insn.with_registers(names))
            text = text.removeprefix("join ") if insn.join else text
            if insn.op.value == "exit" or insn.exit:
                lines += [*before, text.removesuffix(" exit"), *after] if insn.exit else []
                lines += [
                    *[f"mov u32 $r{n} %r{n}" for n in range(outputs)],
                    "exit - #" if insn.exit else text,
                ]
            else:
                lines += [*before, text, *after]
    return parse_program("\n".join(lines), program.stage)
