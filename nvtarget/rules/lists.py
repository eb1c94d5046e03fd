"""The rule lists that a table can have: what each may test, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .facts import FILES, INSTRUCTION_FACTS, OP_FACTS, YES_NO
from .nodes import Node, Reader

MAX_CYCLES = 0xFFFF


class Address(NamedTuple):
    """Component n of a system value is at `base + n * stride`."""

    base: int
    stride: int

    def __str__(self) -> str:
        return f"{self.base:#x}" + f" + {self.stride} * index" * bool(self.stride)


AnswerReader = Callable[[Reader, Node], Any]


def _one_of(what: str, names: dict[str, Any]) -> AnswerReader:
    return lambda reader, node: reader.choice(node, names, what)


def _number(lowest: int, highest: int, **words: Any) -> AnswerReader:
    def read(reader: Reader, node: Node) -> Any:
        if isinstance(node.value, str) and node.value.lower() in words:
            return words[node.value.lower()]
        return reader.number(node, lowest, highest)

    return read


def _address(reader: Reader, node: Node) -> Address | None:
    if not isinstance(node.value, dict):
        base = _size_or_none(reader, node)
        return None if base is None else Address(base, 0)
    entries = reader.mapping(node, Address._fields, required=Address._fields)
    return Address(*[_size(reader, entries[key]) if key in entries else 0 for key in Address._fields])


_yes_no = _one_of("answer", YES_NO.names | {"allow": True, "refuse": False})
_cycles = _number(0, MAX_CYCLES)
_size = _number(0, 1 << 32)
_size_or_none = _number(0, 1 << 32, none=None)
_ordering = _one_of("ordering", {word: word for word in ("fence", "effect", "volatile", "read", "free")})


class RuleList(NamedTuple):
    words: frozenset[str]
    answer: AnswerReader


def _list(answer: AnswerReader, words: str = "") -> RuleList:
    return RuleList(frozenset(words.split()), answer)


_OP = " ".join(OP_FACTS)
INSTRUCTION_WORDS = [*OP_FACTS, *INSTRUCTION_FACTS, "src0", "src1", "src2", "dst0", "any_src"]
_INSN = " ".join(INSTRUCTION_WORDS)

# Every family has these.
TARGET_LISTS = {
    "op_supported": _list(_yes_no, f"{_OP} dtype"),
    "mod_supported": _list(_yes_no, f"{_INSN} slot here mod listed"),
    "can_load": _list(_yes_no, f"{_INSN} slot here value stage listed form"),
    "can_load_offset": _list(_yes_no, f"{_INSN} slot here"),
    "access_supported": _list(_yes_no, "file dtype"),
    "sat_supported": _list(_yes_no, _INSN),
    "post_multiply": _list(_yes_no, f"{_OP} exponent"),
    "may_predicate": _list(_yes_no, _INSN),
    "dual_issue": _list(_yes_no, f"{_INSN} next dependent same_class same_file"),
    "barrier_required": _list(_yes_no, _INSN),
    "reuse_supported": _list(_yes_no, _INSN),
    "latency": _list(_cycles, _INSN),
    "read_latency": _list(_cycles, _INSN),
    "throughput": _list(_cycles, _INSN),
    "file_size": _list(_size, "file"),
    "shared_by_threads": _list(_size_or_none, "file"),
    "file_unit": _list(_number(0, 8), "file"),
    "native_file": _list(_one_of("file", FILES.names | {"same": "same"}), "file"),
    "sv_address": _list(_address, "file sysval index"),
    "has_join": _list(_yes_no),
    "join_anterior": _list(_yes_no),
    "software_scheduling": _list(_yes_no),
    "legal_op": _list(_yes_no, _INSN),
    "legal_modifier": _list(_yes_no, f"{_INSN} slot here"),
    "legal_source": _list(_yes_no, f"{_INSN} slot here tied"),
    "legal_result": _list(_yes_no, f"{_INSN} file"),
    "legal_guard": _list(_yes_no, _INSN),
    "enough_sources": _list(_yes_no, _INSN),
    "last_register": _list(_size_or_none, "file"),
    "constant_register": _list(_yes_no, "file index written"),
    "register_alignment": _list(_number(1, 4), "file count"),
}
# Families with control codes have these too.
SCHEDULING_LISTS = {
    "variable_latency": _list(_yes_no, f"{_INSN} barrier"),
    "result_delay": _list(_number(0, MAX_CYCLES, latency="latency"), f"{_INSN} file latency"),
    "early_read": _list(_cycles, f"{_INSN} file"),
    "late_write": _list(_cycles, "file"),
    "least_stall": _list(_number(1, 15), _INSN),
    "reads_other_lanes": _list(_yes_no, _INSN),
    "outlives_exit": _list(_yes_no, _INSN),
    "callee_waits": _list(_yes_no, "builtin"),
    "may_follow_stall_0": _list(_yes_no, _INSN),
    "ordering": _list(_ordering, _INSN),
    "barrier_delay": _list(_number(1, 15)),
    "long_stall": _list(_number(0, 16)),
    "long_stall_without_yield": _list(_number(0, 15)),
    "read_release": _list(_cycles, _INSN),
    "write_release": _list(_cycles, _INSN),
}
LISTS = TARGET_LISTS | SCHEDULING_LISTS
