"""The interface of every target.

The busy queries first look in nested dicts keyed by shape. Whatever goes wrong there, bad arguments
included, falls through to the rules, which check the arguments and say whether their answer may be kept.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import attrs

from ..errors import Location, NvtargetError, nearest, quoted, require, require_all
from ..ir import Instruction, Operand
from ..ir.shape import Shape
from ..rules.chips import Chip
from ..rules.conditions import SHAPE, VALUE
from ..rules.facts import Question, form
from ..rules.loading import Overlays, load, overlay_files
from ..rules.matrix import OpInfo
from ..rules.nodes import TableFile
from ..rules.rulebook import CACHED, Decision, Rulebook
from ..vocabulary import DataFile, DataType, Modifier, Op, OpClass, Stage, SystemValue, modifier_words
from .distances import SCHEDULING_QUERIES, Timing, timing
from .queries import QUERIES

_MISS = (LookupError, AttributeError, TypeError)


@attrs.frozen
class Verdict:
    """An answer and the rule that gave it. `bool(verdict)` is the truth of the answer."""

    answer: Any
    rule: str
    why: str
    file: str
    line: int
    # Tesla's encoding mode, for insnCanLoad.
    mode: str | None = None
    # Where the matrix has the entry that the question is about.
    cell: Location | None = None

    def __bool__(self) -> bool:
        return bool(self.answer)


class Timings(NamedTuple):
    """getLatency and isBarrierRequired for each instruction of a sequence."""

    latency: Sequence[int]
    barrier: Sequence[bool]


class Target:
    """What one chip can encode. `get_target` picks the class, and shares targets along with their caches."""

    _queries = QUERIES

    def __init__(self, chip: int | str | Chip, overlays: Overlays = ()) -> None:
        self._load(chip, overlay_files(overlays))

    def _load(self, chip: int | str | Chip, overlays: tuple[TableFile, ...]) -> None:
        tables = load(overlays)
        self._chip = tables.catalog.find(chip)
        expected = tables.catalog.family(self._chip).target_class
        if expected not in [base.__name__ for base in type(self).__mro__]:
            raise NvtargetError(f"{self._chip} is a {expected}, not a {type(self).__name__}: use get_target")
        self._overlays = overlays
        self._book = Rulebook(tables.stack(self._chip), self._chip)
        self._ops: dict[Op, dict[DataType, bool]] = {}
        self._mods: dict[Shape, list[dict[Modifier, bool]]] = {}
        self._loads: dict[Shape, list[dict[Stage | None, dict[object, bool]]]] = {}
        self._barriers: dict[Shape, bool] = {}
        self._latencies: dict[Shape, int] = {}
        self._packed: dict[Shape, str] = {}
        self._timings: dict[Shape, Timing] = {}
        self._kept = 0

    @classmethod
    def _of(cls, chip: int | str | Chip, overlays: tuple[TableFile, ...]) -> Self:
        target = cls.__new__(cls)
        target._load(chip, overlays)
        return target

    def __reduce__(self) -> tuple[Any, ...]:
        # With the overlays' contents, since another process may not find their files.
        return self._of, (self._chip.id, self._overlays)

    def __repr__(self) -> str:
        overlays = "".join(f" + {file.path}" for file in self._overlays)
        return f"<{type(self).__name__} {self._chip}{overlays}>"

    @property
    def chip(self) -> Chip:
        return self._chip

    def _keep(self, decision_needs: int, key_covers: int = SHAPE) -> bool:
        """Whether an answer may be cached. Now and then everything is forgotten, to bound memory."""
        if decision_needs > key_covers:
            return False
        self._kept += 1
        if self._kept > 2 * CACHED:
            self._kept = 0
            for cache in (
                self._mods,
                self._loads,
                self._barriers,
                self._latencies,
                self._packed,
                self._timings,
            ):
                cache.clear()
        return True

    def _decide(self, query: str, *arguments: object) -> Decision:
        if query not in self._queries:
            with_control_codes(self)  # Only those queries can be missing.
        return self._queries[query](self._book, *arguments)

    def _answer(self, query: str, *arguments: object) -> Any:
        return self._decide(query, *arguments).answer

    def isOpSupported(self, op: Op, type: DataType) -> bool:
        """Whether the chip has the op with this result type."""
        try:
            return self._ops[op][type]
        except _MISS:
            pass
        answer: bool = self._answer("isOpSupported", op, type)
        self._ops.setdefault(op, {})[type] = answer
        return answer

    def isModSupported(self, insn: Instruction, s: int, mod: Modifier) -> bool:
        """Whether source `s` can have all of these modifiers."""
        try:
            if type(s) is int and s >= 0:
                return self._mods[insn._shape][s][mod]
        except _MISS:
            pass
        decision = self._decide("isModSupported", insn, s, mod)
        if self._keep(decision.needs):
            self._mods.setdefault(insn._shape, [{} for _ in insn.sources])[s][mod] = decision.answer
        return bool(decision.answer)

    def insnCanLoad(
        self, insn: Instruction, s: int, ld: Instruction | Operand, stage: Stage | None = None
    ) -> bool:
        """Whether source `s` can be the operand `ld`, or what it loads. No stage means every stage."""
        try:
            if type(s) is int and s >= 0:
                return self._loads[insn._shape][s][stage][ld._key]
        except _MISS:
            pass
        decision = self._decide("insnCanLoad", insn, s, ld, stage)
        if self._keep(decision.needs, key_covers=VALUE):
            slots = self._loads.get(insn._shape) or self._loads.setdefault(
                insn._shape, [{} for _ in insn.sources]
            )
            slots[s].setdefault(stage, {})[ld._key] = decision.answer
        return bool(decision.answer)

    def isBarrierRequired(self, insn: Instruction) -> bool:
        """Whether Mesa covers the instruction with a barrier, and not with stall counts."""
        try:
            return self._barriers[insn._shape]
        except _MISS:
            pass
        return bool(self._learn(self._barriers, "isBarrierRequired", insn))

    def getLatency(self, insn: Instruction) -> int:
        """Mesa's estimate in cycles, and no safe distance: `result_delay` gives those."""
        try:
            return self._latencies[insn._shape]
        except _MISS:
            pass
        return int(self._learn(self._latencies, "getLatency", insn))

    def _learn(self, cache: dict[Shape, Any], query: str, insn: Instruction) -> Any:
        decision = self._decide(query, insn)
        if self._keep(decision.needs):
            cache[insn._shape] = decision.answer
        return decision.answer

    def timings(self, instructions: Iterable[Instruction]) -> Timings:
        """The latency and the need for a barrier of each instruction, at about the cost of one empty call."""
        if not isinstance(instructions, list | tuple):
            instructions = require_all(instructions, Instruction, "instructions")
        packed = self._packed
        try:
            records = [packed[insn._shape] for insn in instructions]
        except _MISS:
            records = []
        records = records or [
            self._pack(insn) for insn in require_all(instructions, Instruction, "instructions")
        ]
        data = memoryview("".join(records).encode("latin-1"))
        return Timings(data.cast("H")[::2], data.cast("?")[2::4])

    def _pack(self, insn: Instruction) -> str:
        """Both answers as four bytes. They are kept in a string because strings are the quickest to join."""
        record = self._packed.get(insn._shape)
        if record is None:
            record = struct.pack("H?x", self.getLatency(insn), self.isBarrierRequired(insn)).decode("latin-1")
            if insn._shape in self._latencies and insn._shape in self._barriers:
                self._packed[insn._shape] = record
        return record

    def insnCanLoadOffset(self, insn: Instruction, s: int, offset: int) -> bool:
        """Whether `offset` can be added to the offset of source `s`."""
        return bool(self._answer("insnCanLoadOffset", insn, s, offset))

    def isAccessSupported(self, file: DataFile, type: DataType) -> bool:
        """Whether accesses to the file may be merged into one of this type."""
        return bool(self._answer("isAccessSupported", file, type))

    def isSatSupported(self, insn: Instruction) -> bool:
        """Whether the instruction can clamp its result."""
        return bool(self._answer("isSatSupported", insn))

    def isPostMultiplySupported(self, op: Op, factor: float) -> int | None:
        """The exponent with which the op can scale its result by `abs(factor)`, or None. 0 is a yes."""
        exponent: int | None = self._answer("isPostMultiplySupported", op, factor)
        return exponent

    def mayPredicate(self, insn: Instruction) -> bool:
        """Whether the instruction can be given a guard."""
        return bool(self._answer("mayPredicate", insn))

    def canDualIssue(self, insn: Instruction, next: Instruction) -> bool:
        """Whether the two can issue in one cycle."""
        return bool(self._answer("canDualIssue", insn, next))

    def isReuseSupported(self, insn: Instruction) -> bool:
        """Whether the instruction's sources can stay in the operand reuse cache."""
        return bool(self._answer("isReuseSupported", insn))

    def getReadLatency(self, insn: Instruction) -> int:
        """Cycles from issue until the sources are read."""
        return int(self._answer("getReadLatency", insn))

    def getThroughput(self, insn: Instruction) -> int:
        """Cycles that the instruction occupies its unit: lower is faster."""
        return int(self._answer("getThroughput", insn))

    def getFileSize(self, file: DataFile, threads: int = 32) -> int:
        """How many units of the file a thread has, in a block of so many threads."""
        return int(self._answer("getFileSize", file, threads))

    def getFileUnit(self, file: DataFile) -> int:
        """A unit of the file has 2 to this power bytes."""
        return int(self._answer("getFileUnit", file))

    def nativeFile(self, file: DataFile) -> DataFile:
        """The file that does this one's job on the chip."""
        native: DataFile = self._answer("nativeFile", file)
        return native

    def getSVAddress(self, file: DataFile, value: SystemValue, index: int = 0) -> int | None:
        """The address of a system value's component, or None."""
        address: int | None = self._answer("getSVAddress", file, value, index)
        return address

    def getOpInfo(self, op: Op) -> OpInfo:
        """The op's row of the matrix."""
        return self._book.rows[require(op, Op, "op")].info

    def getOpClass(self, op: Op) -> OpClass:
        return self.getOpInfo(op).op_class

    @property
    def hasJoin(self) -> bool:
        """Whether an instruction can carry a `join` prefix."""
        return bool(self._answer("hasJoin"))

    @property
    def joinAnterior(self) -> bool:
        """Whether threads join before that instruction, and not after."""
        return bool(self._answer("joinAnterior"))

    @property
    def hasSWSched(self) -> bool:
        """Whether the compiler writes scheduling information."""
        return bool(self._answer("hasSWSched"))

    def result_delay(self, producer: Instruction, consumer: Instruction) -> int:
        """The least safe distance from one to the other, or 0 if they are independent. Maxwell and Pascal.

        After a producer of variable latency, this is the distance at which the wait for its barrier counts.
        """
        return int(self._answer("result_delay", producer, consumer))

    def least_stall(self, insn: Instruction) -> int:
        """The least stall count that a scheduler may give the instruction. Maxwell and Pascal."""
        return int(self._answer("least_stall", insn))

    def explain(self, query_name: str, *arguments: Any, **keywords: Any) -> Verdict:
        """The answer of a query, with the rule that decided it."""
        if require(query_name, str, "query_name") not in self._queries:
            if query_name in SCHEDULING_QUERIES:
                with_control_codes(self)
            raise NvtargetError(f"unknown query {quoted(query_name)}{nearest(query_name, self._queries)}")
        try:
            answer, rule, question, *_ = self._queries[query_name](self._book, *arguments, **keywords)
        except TypeError as error:
            raise NvtargetError(
                f"wrong arguments for {query_name}: {str(error).partition('() ')[2]}"
            ) from None
        mode = form(question) if question.value and isinstance(self, TargetNV50) else None
        return Verdict(
            answer, rule.name, rule.why, rule.location.file, rule.location.line, mode, _cell(question)
        )


def _cell(question: Question) -> Location | None:
    if question.row and question.value:
        return question.row.location(question.value.file.value)
    if question.row and question.mod is not None:
        return question.row.location(*modifier_words(question.mod))
    return None


class TargetNV50(Target):
    """Tesla."""


class TargetNVC0(Target):
    """Fermi and Kepler."""


class TargetGM107(Target):
    """Maxwell and Pascal, whose instructions carry control codes."""

    _queries = QUERIES | SCHEDULING_QUERIES

    def _timing(self, insn: Instruction) -> Timing:
        record = self._timings.get(insn._shape)
        if record is None:
            record, needs = timing(self._book, insn)
            if self._keep(needs):
                self._timings[insn._shape] = record
        return record


def with_control_codes(target: Target) -> TargetGM107:
    """The target, if its chip has control codes."""
    require(target, Target, "target")
    if not isinstance(target, TargetGM107):
        raise NvtargetError(f"{target.chip} has no control codes: they begin with Maxwell")
    return target
