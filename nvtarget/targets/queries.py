"""Each query as a question to a rule list. Arguments are checked here, where no cache has an answer."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real

from ..errors import NvtargetError, quoted, require, require_within
from ..ir import Instruction, Operand
from ..rules.conditions import Rule
from ..rules.facts import Numbers, Question, number_of
from ..rules.rulebook import Decision, Rulebook
from ..vocabulary import DataFile, DataType, Modifier, Op, Stage, SystemValue

_STAGES = tuple(Stage)


def _about_source(book: Rulebook, insn: Instruction, s: int) -> Question:
    slot = require(insn, Instruction, "insn")._slot(s)
    return Question(book.rows[insn.op], insn._shape, slot)


def _op_supported(book: Rulebook, op: Op, type: DataType) -> Decision:
    row = book.rows[require(op, Op, "op")]
    return book.decide("op_supported", Question(row, dtype=require(type, DataType, "type")))


def _mod_supported(book: Rulebook, insn: Instruction, s: int, mod: Modifier) -> Decision:
    question = _about_source(book, insn, s)._replace(mod=require(mod, Modifier, "mod"))
    return book.decide("mod_supported", question, Numbers(insn))


def _can_load(
    book: Rulebook, insn: Instruction, s: int, ld: Instruction | Operand, stage: Stage | None = None
) -> Decision:
    slot = require(insn, Instruction, "insn")._slot(s)
    if isinstance(ld, Instruction) and ld._shape.loads:
        operand, read_as, size = ld.sources[0], ld.source_type, ld.type.size
    elif isinstance(ld, Operand):
        operand, read_as, size = ld, insn.source_type, insn.source_type.size
    else:
        raise NvtargetError(f"ld must be a load, a mov or an operand, not {quoted(ld)}")
    value, numbers = operand._shape_as(read_as), Numbers(insn, number_of(operand, read_as))
    if stage is not None:
        require(stage, Stage, "stage")
    # With no stage given, the first stage that refuses decides.
    needs = 0
    for each in _STAGES if stage is None else [stage]:
        decision = book.decide(
            "can_load", Question(book.rows[insn.op], insn._shape, slot, value, size, each), numbers
        )
        needs = max(needs, decision.needs)
        if not (decision.answer and decision.staged):
            break
    return decision if needs == decision.needs else decision._replace(needs=needs)


def _can_load_offset(book: Rulebook, insn: Instruction, s: int, offset: int) -> Decision:
    question = _about_source(book, insn, s)
    delta = require_within(offset, -1 << 63, 1 << 64, "offset")
    return book.decide("can_load_offset", question, Numbers(insn, delta=delta))


def _access_supported(book: Rulebook, file: DataFile, type: DataType) -> Decision:
    question = Question(file=require(file, DataFile, "file"), dtype=require(type, DataType, "type"))
    return book.decide("access_supported", question)


def _post_multiply(book: Rulebook, op: Op, factor: float) -> Decision:
    if isinstance(factor, bool) or not isinstance(factor, Real):
        raise NvtargetError(f"factor must be a number, not {quoted(factor)}")
    fraction, power = math.frexp(min(abs(factor), 1e300))
    exponent = power - 1 if fraction == 0.5 else None
    question = Question(book.rows[require(op, Op, "op")], given=(("exponent", exponent),))
    decision = book.decide("post_multiply", question)
    return decision._replace(answer=exponent if decision.answer else None)


def _dual_issue(book: Rulebook, insn: Instruction, next: Instruction) -> Decision:
    written = require(insn, Instruction, "insn").writes
    dependent = not written.isdisjoint(require(next, Instruction, "next").reads | next.writes)
    second = Question(book.rows[next.op], next._shape)
    return book.about("dual_issue", insn, next=second, given=(("dependent", dependent),))


def _file_size(book: Rulebook, file: DataFile, threads: int = 32) -> Decision:
    own, shared = _about_file("file_size")(book, file), _about_file("shared_by_threads")(book, file)
    require_within(threads, 1, 1 << 32, "threads")
    if shared.answer is None or own.answer <= shared.answer // threads:
        return own
    return shared._replace(answer=shared.answer // threads)


def _native_file(book: Rulebook, file: DataFile) -> Decision:
    decision = _about_file("native_file")(book, file)
    return decision._replace(answer=file) if decision.answer == "same" else decision


def _sv_address(book: Rulebook, file: DataFile, value: SystemValue, index: int = 0) -> Decision:
    given = (
        ("sysval", require(value, SystemValue, "value")),
        ("index", require_within(index, 0, 255, "index")),
    )
    decision = book.decide("sv_address", Question(file=require(file, DataFile, "file"), given=given))
    address = decision.answer
    return decision._replace(answer=address and address.base + index * address.stride)


def _op_info(book: Rulebook, op: Op) -> Decision:
    row = book.rows[require(op, Op, "op")]
    rule = Rule("matrix", "The op's row of the matrix says so.", None, (), frozenset(), row.location())
    return Decision(row.info, rule, Question(), 0)


def _op_class(book: Rulebook, op: Op) -> Decision:
    decision = _op_info(book, op)
    rule = decision.rule._replace(location=book.rows[op].location("class"))
    return decision._replace(answer=decision.answer.op_class, rule=rule)


def _about_instruction(list_name: str) -> Callable[..., Decision]:
    return lambda book, insn: book.about(list_name, require(insn, Instruction, "insn"))


def _about_file(list_name: str) -> Callable[..., Decision]:
    return lambda book, file: book.decide(list_name, Question(file=require(file, DataFile, "file")))


def _about_chip(list_name: str) -> Callable[..., Decision]:
    return lambda book: book.decide(list_name, Question())


QUERIES: dict[str, Callable[..., Decision]] = {
    "isOpSupported": _op_supported,
    "isModSupported": _mod_supported,
    "insnCanLoad": _can_load,
    "insnCanLoadOffset": _can_load_offset,
    "isAccessSupported": _access_supported,
    "isSatSupported": _about_instruction("sat_supported"),
    "isPostMultiplySupported": _post_multiply,
    "mayPredicate": _about_instruction("may_predicate"),
    "canDualIssue": _dual_issue,
    "isBarrierRequired": _about_instruction("barrier_required"),
    "isReuseSupported": _about_instruction("reuse_supported"),
    "getLatency": _about_instruction("latency"),
    "getReadLatency": _about_instruction("read_latency"),
    "getThroughput": _about_instruction("throughput"),
    "getFileSize": _file_size,
    "getFileUnit": _about_file("file_unit"),
    "nativeFile": _native_file,
    "getSVAddress": _sv_address,
    "getOpInfo": _op_info,
    "getOpClass": _op_class,
    "hasJoin": _about_chip("has_join"),
    "joinAnterior": _about_chip("join_anterior"),
    "hasSWSched": _about_chip("software_scheduling"),
}
