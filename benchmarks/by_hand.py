"""The baseline: four queries for GM204 alone, as hand-tuned if/elif with every constant hoisted."""

from nvtarget import DataFile, DataType, Immediate, Op, OpClass, Register, SystemValue, get_target

_MATRIX = {op: get_target("gm204").getOpInfo(op) for op in Op}


def _ops(names="", classes=()):
    return frozenset(
        [Op[name] for name in names.split()] + [op for op in Op if _MATRIX[op].op_class in classes]
    )


F32, F64, PREDICATE, CONST = DataType.F32, DataType.F64, DataFile.PREDICATE, DataFile.MEMORY_CONST
ADD, CVT, RDSV, SHFL, SQRT, XMAD, CLOCK = (
    Op.ADD,
    Op.CVT,
    Op.RDSV,
    Op.SHFL,
    Op.SQRT,
    Op.XMAD,
    SystemValue.CLOCK,
)
INT32 = frozenset([DataType.U32, DataType.S32])
ABSENT = _ops("POW SAD DIV MOD")
SFU = _ops("COS SIN EX2 LG2 RCP RSQ SQRT BFIND POPCNT")
MEMORY = _ops(classes=[OpClass.ATOMIC, OpClass.LOAD, OpClass.STORE, OpClass.SURFACE, OpClass.TEXTURE])
VARIABLE = SFU | MEMORY | _ops("LINTERP PINTERP EMIT RESTART AFETCH PFETCH PIXLD SHFL")
MULTIPLIES, SHIFTS, CONVERTS = _ops("MUL MAD"), _ops("SHL SHR"), _ops(classes=[OpClass.CONVERT])
STORES = _ops("EMIT EXPORT PIXLD RESTART STORE SUSTB SUSTP")
SLOW = SFU | _ops("QUADON QUADPOP")
ALU = _ops(
    "ADD SUB MUL MAD FMA XMAD MIN MAX MOV AND OR XOR NOT SHL SHR SHLADD EXTBF INSBF "
    "SET SET_AND SET_OR SET_XOR SELP SLCT PRESIN PREEX2 QUADOP VOTE"
)
NO_ZERO = _ops("NOP PHI UNION SPLIT MERGE EXPORT STORE SUSTB SUQ", [OpClass.TEXTURE, OpClass.SURFACE])
LONG = frozenset(op for op in Op if _MATRIX[op].long_immediate)
FILES = {op: [source.files for source in info.sources] for op, info in _MATRIX.items()}
FIELDS = {(Op.SUCLAMP, 2), (Op.SHLADD, 1)}


def _moves_predicate(insn):
    return insn.results[0].file is PREDICATE or insn.sources[0].file is PREDICATE


class ByHand:
    def isOpSupported(self, op, type):
        if op is SQRT:
            return type is not F64
        if op is XMAD:
            return not type.is_float
        return op not in ABSENT

    def isBarrierRequired(self, insn):
        op = insn.op
        if op in VARIABLE or insn.type is F64 or insn.source_type is F64:
            return True
        if op in MULTIPLIES:
            return not insn.type.is_float
        if op in CONVERTS:
            return not _moves_predicate(insn)
        return op is RDSV and insn.sources[0].value is not CLOCK

    def getLatency(self, insn):
        op = insn.op
        if op in ALU:
            return 15 if insn.type is F64 else 6
        if op in STORES:
            return 1
        if op in SLOW:
            return 13
        if op is SHFL:
            return 2
        if (op is CVT and _moves_predicate(insn)) or (op is RDSV and insn.sources[0].value is CLOCK):
            return 6
        return 15

    def insnCanLoad(self, insn, s, ld, stage=None):
        op, value, type = insn.op, ld.sources[0], insn.source_type
        immediate = value.__class__ is Immediate
        if immediate and not value.value:
            return op not in NO_ZERO
        files = FILES[op]
        if s >= len(files) or value.file not in files[s]:
            return False
        if value.file is CONST:
            if value.index or value.offset & 3 or (op in SHIFTS and type.size == 8):
                return False
            if op is XMAD and ("cbcc" in insn.subops or (s == 2 and insn.subops[0] in ("psl", "mrg"))):
                return False
        for slot, source in enumerate(insn.sources):
            if source.__class__ is not Register and (
                source.__class__ is not Immediate or (source.value and (op, slot) not in FIELDS)
            ):
                return False
        if not immediate:
            return True
        bits = value.value if value.raw else value.bits(ld.source_type)
        if op in LONG and type.size <= 4:
            return not (op is ADD and type is F32 and insn.saturate and bits & 0xFFF)
        if type is F32:
            return not bits & 0xFFF
        if op is XMAD:
            return insn.subops[-1] != "h1" and bits <= 0xFFFF
        if type in INT32:
            return not 0x7FFFF < bits < 0xFFF80000
        return not bits & 0xFFF_FFFF_FFFF if type is F64 else 0 < type.size < 4
