"""Repairs for what is legal on virtual registers, but not in finished code."""

from __future__ import annotations

import attrs

from ..findings import Kind
from ..ir import Immediate, Memory, Register, Special
from ..ir.instruction import shape_of
from ..ir.operands import PLAIN
from ..ops import Role
from ..targets.target import rulebook
from ..vocabulary import Condition, DataFile, DataType, Modifier, Op, Stage, SystemValue
from . import repairs
from .integers import multiply_by_halves, signed
from .legality import uses_flags
from .rewriting import Repair, Sequence, guarded_by

_U32 = DataType.U32
_WORDWISE = (Op.MOV, Op.SELP, Op.AND, Op.OR, Op.XOR, Op.NOT)
_SUMS = (Op.ADD, Op.SUB, Op.NEG)
_WIDENED = {DataType.U8: _U32, DataType.U16: _U32, DataType.S8: DataType.S32, DataType.S16: DataType.S32}


def _split_wide(emit: Sequence) -> bool:
    """A 64-bit op as two of 32 bits. A move of a register or an immediate waits until after allocation."""
    insn, sources = emit.insn, list(emit.insn.sources)
    splittable = (Op.MOV, Op.SELP) if insn.type.is_float else _WORDWISE + _SUMS
    if insn.op not in splittable or not insn.type.size == insn.source_type.size == 8:
        return False
    if insn.saturate or uses_flags(insn) or any(s.modifiers & (Modifier.ABS | Modifier.SAT) for s in sources):
        return False
    if insn.op is Op.MOV and not isinstance(sources[0], Memory):
        return False
    for slot, source in enumerate(sources):
        if not isinstance(source, Register) and not repairs.is_constant(source):
            return repairs.load_before(emit, slot)
    if insn.op in (Op.SUB, Op.NEG):
        sources = [sources[0] if insn.op is Op.SUB else Immediate(0), -sources[-1]]
    low, high = zip(*[repairs.words_of(emit, source, 2) for source in sources[:2]], strict=True)
    if insn.op in _SUMS:
        words, carry = [emit.fresh(_U32)], emit.fresh(DataType.U8, DataFile.FLAGS)
        emit.add(Op.ADD, _U32, [words[0], carry], *low)
        words.append(emit(Op.ADD, _U32, *high, carry))
    else:
        words = [emit(insn.op, _U32, *half, *sources[2:], subops=insn.subops) for half in (low, high)]
    return emit.give(emit(Op.MERGE, DataType.U64, *words))


def _multiply(emit: Sequence) -> bool:
    insn = emit.insn
    if insn.op not in (Op.MUL, Op.MAD, Op.FMA) or insn.type.is_float or insn.saturate:
        return False
    if not insn.type.size == insn.source_type.size == 4 or (insn.op is Op.MUL and uses_flags(insn)):
        return False
    if repairs.isolate_sources(emit):
        return True
    product = multiply_by_halves(emit, *insn.sources[:2], high=shape_of(insn).subop_number == 1)
    if insn.op is Op.MUL:
        return emit.give(product)
    return emit.keep(op=Op.ADD, subops=(), sources=[product, *insn.sources[2:]])


def _widen(emit: Sequence) -> bool:
    """Integers of 8 or 16 bits are extended, for an op that reads whole registers."""
    insn, narrow = emit.insn, emit.insn.source_type
    faults = emit.rewriter.legality.finished.faults(insn)
    if narrow not in _WIDENED or insn.subops or insn.saturate or uses_flags(insn):
        return False
    if any(fault.kind == "type" and fault.severity == "error" for fault in faults):
        return False
    wide, roles = _WIDENED[narrow], shape_of(insn).source_roles
    sources = [
        emit(Op.CVT, wide, source, source_type=narrow) if role is Role.VALUE else source
        for source, role in zip(insn.sources, roles, strict=True)
    ]
    return emit.keep(type=insn.type if insn.comparison else wide, source_type=wide, sources=sources)


def _read_input(emit: Sequence) -> bool:
    insn, stage = emit.insn, emit.rewriter.program.stage
    slots = [slot for slot, source in enumerate(insn.sources) if source.file is DataFile.SHADER_INPUT]
    if insn.op not in (Op.LOAD, Op.VFETCH):
        return bool(slots) and repairs.load_before(emit, slots[0])
    if stage is Stage.FRAGMENT and slots:
        mode = "flat" if insn.type is DataType.S32 else "pass"
        return emit.keep(op=Op.LINTERP, subops=(mode,)) if insn.type.size == 4 else repairs.split_access(emit)
    attribute = insn.sources[0].file in (DataFile.SHADER_INPUT, DataFile.SHADER_OUTPUT)
    return insn.op is Op.LOAD and attribute and emit.keep(op=Op.VFETCH)


def _write_output(emit: Sequence) -> bool:
    insn = emit.insn
    place = insn.sources[0] if insn.op in (Op.STORE, Op.EXPORT) else None
    if not isinstance(place, Memory) or place.file is not DataFile.SHADER_OUTPUT:
        return False
    if insn.op is Op.STORE:
        return emit.keep(op=Op.EXPORT)
    if repairs.split_access(emit):
        return True
    if emit.rewriter.program.stage is not Stage.FRAGMENT or place.index or insn.type.size != 4:
        return False
    # A fragment's outputs are its first registers, and Mesa marks the moves to them.
    output = Register(place.offset // 4)
    return emit.keep(op=Op.MOV, subops=("(SUBOP:1)",), results=[output], sources=insn.sources[1:])


def _read_system_value(emit: Sequence) -> bool:
    special = emit.insn.sources[0] if emit.insn.op is Op.RDSV else None
    if not isinstance(special, Special) or not isinstance(value := special.value, SystemValue):
        return False
    book = rulebook(emit.target)
    file = book.ask("system_value_file", sysval=value).answer
    address = emit.target.getSVAddress(DataFile.SHADER_INPUT, value, special.index)
    if file is None or address is None:
        return False
    if file is DataFile.GPR:
        return emit.give(_thread_id(emit, special))
    if file is DataFile.SHADER_INPUT:
        is_flat = book.ask("is_flat", sysval=value).answer
        attribute = emit(Op.LOAD, DataType.S32 if is_flat else _U32, Memory(file, address))
        return not (is_flat and emit.insn.type.is_float) and emit.give(attribute)
    half = emit(Op.LOAD, DataType.U16, Memory(file, address))
    return emit.give(emit(Op.CVT, _U32, half, source_type=DataType.U16))


def _thread_id(emit: Sequence, special: Special) -> Register:
    """The launch leaves all three components in $r0, which is copied at the start of the program."""
    packed, book = emit.at_start(Op.MOV, _U32, Register(0)), rulebook(emit.target)
    if special.value is not SystemValue.TID:
        return packed
    *below, width = (book.ask("thread_id_bits", index=n).answer for n in range(special.index + 1))
    return emit(Op.AND, _U32, emit(Op.SHR, _U32, packed, sum(below)) if below else packed, (1 << width) - 1)


def _settle_index(emit: Sequence) -> bool:
    """Leave an address only the parts that the chip has fields for."""
    for slot, place in enumerate(emit.insn.sources):
        if not isinstance(place, Memory):
            continue
        if isinstance(place.index, Immediate):
            offset = signed(place.offset + place.index.bits(_U32), 4)
            return emit.keep_with(slot, attrs.evolve(place, index=None, offset=offset))
        if isinstance(place.second_index, Immediate):
            vertex = emit(Op.MOV, _U32, place.second_index)
            return emit.keep_with(slot, attrs.evolve(place, second_index=vertex))
        is_whole_vertex = place.file is DataFile.SHADER_INPUT and place.second_index and not place.index
        if is_whole_vertex and emit.target.getFileSize(DataFile.ADDRESS):
            # With address registers, what pfetch gives is where the vertex begins.
            return emit.keep_with(slot, attrs.evolve(place, index=place.second_index, second_index=None))
        if place.file is DataFile.MEMORY_GLOBAL:
            return repairs.offset_into_index(emit)
    return False


def _test_guard(emit: Sequence) -> bool:
    """A general register as a guard is compared with zero."""
    guard, condition = emit.insn.guard, emit.insn.guard_condition or Condition.NE
    if not guard or guard.file is not DataFile.GPR or condition not in (Condition.EQ, Condition.NE):
        return False
    return emit.keep(**guarded_by(emit.test(~guard if condition is Condition.EQ else guard)))


def _continue_by_jump(emit: Sequence) -> bool:
    return emit.insn.op is Op.PRECONT or (emit.insn.op is Op.CONT and emit.keep(op=Op.BRA))


def _respell(emit: Sequence) -> bool:
    """Chips differ in whether a sub takes a carry, and in whether popcnt ands two sources or has one."""
    op, sources = emit.insn.op, emit.insn.sources
    if op is Op.SUB and len(sources) == 3 and sources[1].modifiers is PLAIN:
        return emit.keep(op=Op.ADD, sources=[sources[0], -sources[1], sources[2]])
    if op is Op.POPCNT and len(sources) == 2:
        return emit.keep(sources=[emit(Op.AND, _U32, *sources)])
    return op is Op.POPCNT and len(sources) == 1 and emit.keep(sources=sources * 2)


def _select_vertex(emit: Sequence) -> bool:
    """With address registers, pfetch adds one that counts words to an immediate."""
    if emit.insn.op is not Op.PFETCH or not emit.target.getFileSize(DataFile.ADDRESS):
        return False
    first, *second = emit.insn.sources
    if all(source.file is not DataFile.GPR for source in emit.insn.sources):
        return False
    if not second and (number := emit.constant(first)) is not None:
        return emit.keep(sources=[Immediate(number)])
    vertex = emit(Op.ADD, _U32, first, *second) if second else first
    return emit.keep(sources=[Immediate(0), emit(Op.SHL, _U32, vertex, 2, file=DataFile.ADDRESS)])


def _move_address(emit: Sequence) -> bool:
    """Address registers take part in no arithmetic: a shift writes one, and a move reads one."""
    insn = emit.insn
    for slot, source in enumerate(insn.sources):
        if source.file is DataFile.ADDRESS and insn.op is not Op.PHI:
            return emit.keep_with(slot, emit(Op.MOV, _U32, source))
    if len(insn.results) != 1 or insn.results[0].file is not DataFile.ADDRESS or insn.op is Op.PHI:
        return False
    return emit.give(emit(Op.SHL, _U32, emit.intermediate(), 0))


# By the kind of fault that each can mend.
LOWERINGS: dict[Kind, tuple[Repair, ...]] = {
    "op": (_continue_by_jump,),
    "signature": (_respell,),
    "type": (_split_wide, _multiply, _widen),
    "space": (_read_input, _write_output, _read_system_value),
    "stage": (_read_input, _write_output),
    "file": (_move_address,),
    "immediate": (_select_vertex,),
    "index": (_settle_index,),
    "guard": (_test_guard,),
}
