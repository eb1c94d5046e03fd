"""Blocks and programs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import attrs

from ..errors import NvtargetError, quoted, require, require_all
from ..vocabulary import Stage
from .instruction import Instruction
from .node import Node

MAIN = "MAIN:-1 ()"
MAX_INSTRUCTIONS = 1_000_000
BLOCK_LABEL = r"BB:[0-9]{1,9}"
_is_label = re.compile(BLOCK_LABEL).fullmatch


class Edge(NamedTuple):
    """A way out of a block. `kind` is Mesa's class for it: tree, forward, back or cross."""

    target: str
    kind: str = "tree"


def _instructions(instructions: Iterable[Instruction]) -> tuple[Instruction, ...]:
    return require_all(instructions, Instruction, "instructions")


def _edges(edges: Iterable[Edge]) -> tuple[Edge, ...]:
    return require_all(edges, Edge, "edges")


@attrs.frozen(repr=False)
class Block(Node):
    """Instructions that control enters only at the top."""

    instructions: tuple[Instruction, ...] = attrs.field(converter=_instructions)
    label: str = "BB:0"
    edges: tuple[Edge, ...] = attrs.field(default=(), converter=_edges)

    def __attrs_post_init__(self) -> None:
        for label in (self.label, *[edge.target for edge in self.edges]):
            if not (isinstance(label, str) and _is_label(label)):
                raise NvtargetError(f'a label looks like "BB:3", not {quoted(label)}')

    def _lines(self, first_number: int) -> list[str]:
        return [
            f"{self.label} ({len(self.instructions)} instructions)",
            *[f" -> {edge.target} ({edge.kind})" for edge in self.edges],
            *[f"{number:3}: {insn}" for number, insn in enumerate(self.instructions, first_number)],
        ]

    def __str__(self) -> str:
        return "\n".join(self._lines(0))


def _blocks(blocks: Iterable[Block]) -> tuple[Block, ...]:
    return require_all(blocks, Block, "blocks")


@attrs.frozen(repr=False)
class Program(Node):
    """Blocks in the order in which they are laid out."""

    blocks: tuple[Block, ...] = attrs.field(converter=_blocks)
    stage: Stage | None = None
    header: str = attrs.field(default=MAIN, kw_only=True)

    def __attrs_post_init__(self) -> None:
        require(self.header, str, "header")
        if self.stage is not None:
            require(self.stage, Stage, "stage")
        for label, count in Counter(block.label for block in self.blocks).items():
            if count > 1:
                raise NvtargetError(f"{count} blocks have the label {label}")
        if sum(len(block.instructions) for block in self.blocks) > MAX_INSTRUCTIONS:
            raise NvtargetError(f"a program is limited to {MAX_INSTRUCTIONS:,} instructions")

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """Those of every block, in order."""
        return tuple([insn for block in self.blocks for insn in block.instructions])

    @property
    def finished(self) -> bool:
        """Whether all of its registers are allocated."""
        return not any(
            register.virtual
            for insn in self.instructions
            for operand in (*insn.results, *insn.sources, insn.guard)
            if operand
            for register in operand._registers()
        )

    def _spans(self) -> list[range]:
        """Where each block lies in `instructions`."""
        starts = accumulate((len(block.instructions) for block in self.blocks), initial=0)
        return [range(*ends) for ends in pairwise(starts)]

    def with_instructions(self, each_block: Iterable[Iterable[Instruction]]) -> Self:
        """The same blocks and edges around other instructions: one sequence for each block."""
        bodies: tuple[Any, ...] = require_all(each_block, object, "each_block")
        if len(bodies) != len(self.blocks):
            raise NvtargetError(f"expected the instructions of {len(self.blocks)} blocks, got {len(bodies)}")
        blocks = [Block(body, old.label, old.edges) for old, body in zip(self.blocks, bodies, strict=True)]
        return attrs.evolve(self, blocks=blocks)

    def __str__(self) -> str:
        lines, number = [self.header], 0
        for block in self.blocks:
            lines += block._lines(number)
            number += len(block.instructions)
        return "\n".join(lines)
