"""What a rule list is: the facts that it may test, and how its answers are written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ...tablefile import Node, Reader
from ..facts import INSTRUCTION_FACTS, OP_FACTS, YES_NO

MAX_CYCLES = 0xFFFF

AnswerReader = Callable[[Reader, Node], Any]


class RuleList(NamedTuple):
    words: frozenset[str]
    answer: AnswerReader
    # The table that has the list, which is read on first use. With none, it is the family's own.
    topic: str = ""


def rule_list(answer: AnswerReader, words: str = "") -> RuleList:
    return RuleList(frozenset(words.split()), answer)


def one_of(what: str, names: dict[str, Any]) -> AnswerReader:
    return lambda reader, node: reader.choice(node, names, what)


def number(lowest: int, highest: int, **words: Any) -> AnswerReader:
    """A number, or one of some words that each stand for a value."""

    def read(reader: Reader, node: Node) -> Any:
        if isinstance(node.value, str) and node.value.lower() in words:
            return words[node.value.lower()]
        return reader.number(node, lowest, highest)

    return read


yes_no = one_of("answer", YES_NO.names | {"allow": True, "refuse": False})
cycles = number(0, MAX_CYCLES)

OP = " ".join(OP_FACTS)
INSN = " ".join([OP, *INSTRUCTION_FACTS, "src0 src1 src2 src3 dst0 dst1 guard any_src"])
HERE = "slot here here_index here_second_index"
