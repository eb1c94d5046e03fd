"""From finished Maxwell IR to machine code."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from ..errors import NvtargetError
from ..ir import Immediate, Instruction, Memory, Program, Register
from ..ir.instruction import shape_of
from ..ir.operands import PLAIN
from ..targets.target import Target
from ..verifier.check import check
from ..vocabulary import DataFile, DataType, Modifier, Op
from .builder import NEGATED, Plan, plans_for
from .fields import PT, RZ, WORD_BYTES, Argument, Kind
from .instruction import MachineInstruction
from .kernel import Kernel, address_of, label_address, machine_chip
from .selection import SOURCE_NAMES, machine_forms

# Gives one argument for any instruction of some shape, and the address to which it branches.
Reader = Callable[[Any, int], Argument]

_MOST_SHAPES = 1 << 14
_SIGN_EXTENDED = (DataType.S8, DataType.S16, DataType.S64)
_LITERALS = {
    "RZ": Argument("register", RZ),
    "PT": Argument("predicate", PT),
    "!PT": Argument("predicate", PT, ("NOT",)),
}
_NUMBERS: dict[str, Reader] = {
    "slot": lambda insn, _: Argument("number", insn.texture.resource),
    "mask": lambda insn, _: Argument(
        "number", sum(1 << "rgba".index(c) for c in insn.texture.mask if c != "_")
    ),
    "subop": lambda insn, _: Argument("number", shape_of(insn).subop_number),
    "label": lambda _, address: Argument("number", address),
}
_RESULTS = {
    "d": (DataFile.GPR, 0),
    "d2": (DataFile.GPR, 1),
    "p": (DataFile.PREDICATE, 0),
    "p2": (DataFile.PREDICATE, 1),
}
_SPACES: dict[DataFile, Kind] = {
    DataFile.MEMORY_CONST: "constant",
    DataFile.SHADER_INPUT: "attribute",
    DataFile.SHADER_OUTPUT: "attribute",
}


class _Form(NamedTuple):
    plan: Plan
    readers: list[Reader]
    unshown: tuple[Reader, int] | None  # A number, and its lowest bit.


_forms: dict[object, list[_Form]] = {}


def encode(program: Program, target: Target) -> Kernel:
    """The kernel for a finished program that has control codes. It has no reuse flags."""
    chip = machine_chip(target)
    for finding in check(program, target):
        if finding.severity == "error":
            raise NvtargetError(f"{finding.message} [{finding.rule}]", finding.location)
    starts = accumulate((len(block.instructions) for block in program.blocks), initial=0)
    positions = {block.label: start for block, start in zip(program.blocks, starts, strict=False)}
    if virtual := next((insn for insn in program.instructions if shape_of(insn).virtual), None):
        raise NvtargetError("this has a virtual register: allocate or compile first", virtual.location)
    encoded = []
    for position, insn in enumerate(program.instructions):
        if insn.control is None:
            raise NvtargetError(
                "this instruction has no control code: schedule the program first", insn.location
            )
        address = address_of(position)
        word = encode_word(insn, address, _destination(insn, positions) if insn.target else 0)
        encoded.append(MachineInstruction(word, insn.control.without_reuse(), address, insn.location))
    return Kernel("main", chip, encoded, stage=program.stage).padded()


def _destination(insn: Instruction, positions: Mapping[str, int]) -> int:
    if insn.target is not None and insn.target in positions:
        # Like Mesa, aim a bra at the instruction itself, and a push at the control word before it.
        return (address_of if insn.op is Op.BRA else label_address)(positions[insn.target])
    if any(form.endswith("label") for form in machine_forms(insn)):
        raise NvtargetError(f"{insn.target} is not in this program, so it has no address", insn.location)
    return 0


def encode_word(insn: Instruction, address: int = 0, destination: int = 0) -> int:
    """The word of a legal instruction."""
    if insn.op is Op.BRA and not insn.target and "abs" not in insn.subops:
        destination = -address - WORD_BYTES  # BRX adds its register to the next address: take that off.
    guard = insn.guard
    guard_bits = PT if guard is None else guard.number + (0 if guard.modifiers is PLAIN else NEGATED)
    reason = "it has no machine form"
    for plan, readers, unshown in _forms_of(insn):
        try:
            arguments = [read(insn, destination) for read in readers]
            word = plan.fill(arguments, guard_bits, address)
            return word | int(unshown[0](insn, 0).value) << unshown[1] if unshown else word
        except NvtargetError as error:
            reason = error.message
    raise NvtargetError(f"cannot encode `{insn}`: {reason}", insn.location)


def _forms_of(insn: Instruction) -> list[_Form]:
    shape = shape_of(insn)
    key = (shape, insn.texture and insn.texture.component, insn.target and insn.target.startswith("BUILTIN:"))
    if key not in _forms:
        if len(_forms) == _MOST_SHAPES:
            _forms.clear()
        # Where no immediate can stand, RZ does for 0.
        zeros = (False, True) if any(source.zero for source in shape.sources) else (False,)
        texts = machine_forms(insn)
        _forms[key] = [form for zero in zeros for text in texts for form in _parse(text, insn, zero)]
    return _forms[key]


def _parse(text: str, insn: Instruction, zero_register: bool) -> list[_Form]:
    text, _, hidden = text.partition("^")
    number, _, bit = hidden.partition("@")
    unshown = (_reader(number, insn, False), int(bit)) if hidden else None
    name, _, operands = text.partition(" ")
    mnemonic, *modifiers = filter(None, name.split("."))
    readers = [
        _reader(operand.strip(), insn, zero_register) for operand in operands.split(",") if operand.strip(" ")
    ]
    try:
        plans = plans_for(mnemonic, modifiers, [read(insn, 0) for read in readers])
    except NvtargetError:
        return []
    return [_Form(plan, readers, unshown) for plan in plans]


@cache
def _registers(kind: Kind, marks: tuple[str, ...]) -> list[Argument]:
    """The argument for each register number. Making one for each operand would be much of encode's time."""
    return [Argument(kind, number, marks) for number in range(RZ + 1)]


def _fixed(argument: Argument) -> Reader:
    return lambda *_: argument


def _reader(operand: str, insn: Instruction, zero_register: bool) -> Reader:
    head, *marks = filter(None, operand.split("."))
    name, *changes = head.split(":")
    if name in _NUMBERS:
        return _NUMBERS[name]
    if name in _RESULTS:
        return _result(insn, name)
    if name in list(SOURCE_NAMES):
        return _source(insn, SOURCE_NAMES.index(name), changes, marks, zero_register)
    if operand.isdigit():
        return _fixed(Argument("number", int(operand)))
    return _fixed(_LITERALS.get(operand) or Argument("word", operand))


def _result(insn: Instruction, name: str) -> Reader:
    file, rank = _RESULTS[name]
    slots = [slot for slot, result in enumerate(insn.results) if result.file is file]
    marks = ("CC",) if name == "d" and any(result.file is DataFile.FLAGS for result in insn.results) else ()
    absent = _LITERALS["RZ" if file is DataFile.GPR else "PT"]._replace(marks=marks)
    if rank >= len(slots):
        return _fixed(absent)
    slot, registers = slots[rank], _registers(absent.kind, marks)
    return lambda insn, _: registers[insn.results[slot].number]


def _modifiers(insn: Instruction, slot: int, changes: list[str]) -> Modifier:
    modifiers = insn.sources[slot].modifiers
    for change in changes:
        match change:
            case "minus" | "flipped" | "complemented":
                modifiers ^= Modifier.NEG
            case "invert":
                modifiers ^= Modifier.NOT
            case "absolute":
                modifiers = modifiers & ~Modifier.NEG | Modifier.ABS
            case "unsigned":
                modifiers &= ~Modifier.NEG
            case "product":
                modifiers ^= insn.sources[1 - slot].modifiers & Modifier.NEG
    return modifiers


def _index(register: Register | Immediate | None) -> int:
    return register.number if isinstance(register, Register) else RZ


def _source(
    insn: Instruction, slot: int, changes: list[str], suffixes: list[str], zero_register: bool
) -> Reader:
    if slot >= len(insn.sources) or insn.sources[slot].file is DataFile.FLAGS:
        if "at" in changes:
            return _fixed(Argument("memory", 0))
        return _fixed(_LITERALS["PT" if "truth" in changes else "RZ"])
    source = insn.sources[slot]
    if "truth" in changes and isinstance(source, Immediate):
        is_false = shape_of(insn).sources[slot].zero != (Modifier.NOT in _modifiers(insn, slot, changes))
        return _fixed(_LITERALS["!PT" if is_false else "PT"])
    is_predicate = source.file is DataFile.PREDICATE
    names = [modifier.name for modifier in _modifiers(insn, slot, changes)]
    marks = (*["INV" if name == "NOT" and not is_predicate else str(name) for name in names], *suffixes)
    if isinstance(source, Memory):
        return _memory(slot, _SPACES.get(source.file, "memory"), marks, changes)
    if isinstance(source, Immediate) and not (zero_register and shape_of(insn).sources[slot].zero):
        return _immediate(insn, slot, marks, changes)
    if "at" in changes:
        return lambda insn, _: Argument("memory", 0, marks, _index(insn.sources[slot]))
    if "jump" in changes:
        return lambda insn, offset: Argument("jump", offset, marks, _index(insn.sources[slot]))
    if not isinstance(source, Register):
        return _fixed(Argument("register", RZ, marks))
    if "upper" in changes:
        half = insn.type.size // 4
        return lambda insn, _: Argument("register", min(insn.sources[slot].number + half, RZ))
    registers = _registers("predicate" if is_predicate else "register", marks)
    return lambda insn, _: registers[insn.sources[slot].number]


def _memory(slot: int, kind: Kind, marks: tuple[str, ...], changes: list[str]) -> Reader:
    wrap = sum(1 << int(change.removeprefix("wrapped_")) for change in changes if "wrapped_" in change)

    def read(insn: Any, _: int) -> Argument:
        place = insn.sources[slot]
        if "index" in changes or "vertex" in changes:
            return Argument("register", _index(place.index if "index" in changes else place.second_index))
        if "offset" in changes:
            return Argument("number", place.offset - wrap)
        offset = 0 if "base" in changes else place.offset - wrap
        return Argument(kind, offset, marks, _index(place.index), place.bank)

    return read


def _immediate(insn: Instruction, slot: int, marks: tuple[str, ...], changes: list[str]) -> Reader:
    type = insn.source_type
    extends = type in _SIGN_EXTENDED and insn.op is not Op.XMAD  # xmad's field has 16 bits and no sign.
    sign = 1 << 8 * type.size >> 1

    def read(insn: Any, _: int) -> Argument:
        bits = insn.sources[slot].bits(type)
        if "flipped" in changes:
            bits = bits ^ sign if type.is_float else -bits % (2 * sign)
        elif "complemented" in changes:
            bits = ~bits % (2 * sign)
        elif extends and bits & sign:
            bits -= 2 * sign
        return Argument("number", bits, marks)

    return read
