"""Operands that need particular registers: groups are formed, and each gets temporaries of its own."""

from __future__ import annotations

from collections.abc import Container, Sequence

import attrs

from ..ir import Immediate, Instruction, Operand, Register
from ..ir.instruction import with_operands
from ..ops import TEXTURE_TARGETS
from ..rules.lists.allocation import Run, Tie
from ..vocabulary import DataFile, OpClass
from .builder import Builder
from .code import Node
from .constraints import refusal
from .groups import WIDEST


def add_instruction(builder: Builder, node: Node, used: Container[int]) -> None:
    """`used` has the variables that something reads."""
    rules = builder.code.constraints(node.insn)
    if (rules.result_group and len(node.insn.results) > 1) or rules.source_groups or rules.tie is Tie.PAIR:
        node = builder.code.node(_grouped(builder, node.insn, used), node.insn)
    if rules.tie is Tie.ADDEND and node.tied is None and node.writes:
        # The zero register cannot take the result, so the zero is loaded into one that can.
        zero = node.insn.sources[2]
        addend = builder.code.name_for(builder.words(node.insn, [Immediate(0)]))
        node = builder.code.node(node.insn.with_source(2, addend.with_modifiers(zero.modifiers)), node.insn)
    if node.runs or node.tied is not None:
        _isolate(builder, node)
    else:
        builder.add(node)


def _grouped(builder: Builder, insn: Instruction, used: Container[int]) -> Instruction:
    """The instruction with each group as one wide operand."""
    rules, trimmed = builder.code.constraints(insn), _without_unused(builder, insn, used)
    results, left = list(trimmed.results), list(insn.sources)
    groups = [[left.pop(0) for _ in range(_length(builder, run, insn, left))] for run in rules.source_groups]
    least = [rules.second_group_width if index == 1 else 1 for index in range(len(groups))]
    data = (
        [r for r in results if type(r) is Register and r.file is DataFile.GPR] if rules.result_group else []
    )
    width = 1
    if rules.tie is Tie.SOURCES and groups:
        width = least[0] = max(_width(data), _width(groups[0]))
    if data:
        results = [_group(builder, insn, data, width), *[result for result in results if result not in data]]
    sources = [_group(builder, insn, group, size) for group, size in zip(groups, least, strict=True) if group]
    sources += left
    if rules.tie is Tie.PAIR:
        is_pair = 4 * _width(sources[1:2]) > insn.type.size
        sources[1:3] = 2 * [sources[1] if is_pair else _group(builder, insn, sources[1:3], 1)]
    return with_operands(trimmed, tuple(results), tuple(sources))


def _without_unused(builder: Builder, insn: Instruction, used: Container[int]) -> Instruction:
    """A texture whose list of results, and whose mask, have only what is read. One result always stays."""
    texture, code = insn.texture, builder.code
    if not texture or not texture.mask or texture.scalar or not _samples(builder, insn):
        return insn
    letters = texture.mask.replace("_", "")
    if len(letters) != len(insn.results) or _width(insn.results) != len(letters):
        return insn
    results = {
        letter: result
        for letter, result in zip(letters, insn.results, strict=True)
        if not (isinstance(result, Register) and result.virtual) or code.variables_of(result)[0] in used
    } or dict(zip(letters[:1], insn.results, strict=False))
    if len(results) == len(letters):
        return insn
    mask = "".join(letter if letter in results else "_" for letter in "rgba")
    return attrs.evolve(insn, results=results.values(), texture=attrs.evolve(texture, mask=mask))


def _samples(builder: Builder, insn: Instruction) -> bool:
    return builder.code.book.rows[insn.op].info.op_class is OpClass.TEXTURE


def _width(operands: Sequence[Operand]) -> int:
    return sum(operand.count if type(operand) is Register else 1 for operand in operands)


def _length(builder: Builder, run: Run | int, insn: Instruction, left: Sequence[Operand]) -> int:
    """How many of the remaining sources a group takes."""
    if run is Run.ONE or run is Run.REST:
        return len(left[:1] if run is Run.ONE else left)
    if run is Run.COORDINATES:
        target = TEXTURE_TARGETS[insn.texture.target] if insn.texture else None
        run = target.coordinates + target.layer if target else 1
        if not _samples(builder, insn):
            run = min(run, 3)  # A surface counts a cube's faces among its layers.
    return next((length for length in range(len(left)) if _width(left[:length]) >= run), len(left))


def _group(builder: Builder, insn: Instruction, parts: Sequence[Operand], least: int) -> Operand:
    if len(parts) == 1 and _width(parts) >= least:
        return parts[0]
    words = builder.words(insn, parts)
    if len(words) > WIDEST:
        raise refusal(insn, f"It needs a group of {len(words)} registers, and a group has at most {WIDEST}.")
    if any(getattr(part, "half", "") for part in parts):
        raise refusal(insn, "A group is made of whole registers.")
    return builder.code.name_for(words + builder.padding(least - len(words)))


def _isolate(builder: Builder, node: Node) -> None:
    """Add the node with temporaries for its wide and tied operands, between the copies to and from them."""
    spans = [
        (side, span)
        for side, span in node.runs
        if builder.code.variables[side[span.start]].file is DataFile.GPR
    ]
    if node.tied is not None:
        for side, start in ((node.reads, node.tied), (node.writes, 0)):
            if not any(other is side and span.start == start for other, span in spans):
                spans.append((side, slice(start, start + 1)))
    # A tied result has its source where the guard is false, so there the copy out is guarded instead.
    guarded_out = node.tied is not None and bool(node.kept)
    shared: dict[tuple[int, ...], list[int]] = {}
    copies_out = []
    for side, span in spans:
        old = side[span]
        if side is node.reads and span.start != node.tied and tuple(old) in shared:
            side[span] = shared[tuple(old)]
            continue
        side[span] = new = builder.fresh(old, temporary=True)
        if side is node.writes:
            copies_out.append((old, new))
        elif span.start != node.tied:
            shared[tuple(old)] = new
        if side is node.reads or (node.kept and not guarded_out):
            builder.copy(node.origin, new, old)
    node.kept = node.writes.copy() if node.kept and not guarded_out else ()
    builder.add(node)
    for old, new in copies_out:
        builder.copy(node.origin, old, new, guarded_out)
