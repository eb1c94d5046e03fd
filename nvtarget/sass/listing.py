"""From one kernel's lines in a listing to the kernel."""

from __future__ import annotations

import math
import re
from collections.abc import Collection

import attrs

from ..errors import Location, NvtargetError, quoted
from ..ir import ControlCode
from ..ir.control import code_as_found, pack_fields
from ..targets.target import Target
from ..text.control import control_bits
from ..vocabulary import Stage
from .codec import assemble, decode
from .dialects import ENVYDIS, Row, Section
from .fields import GROUP_BYTES, WORD_BYTES
from .instruction import MachineInstruction
from .isa import Flow
from .kernel import (
    PER_GROUP,
    Kernel,
    address_of,
    chip_of_file,
    codes_in,
)

NUMERIC_TARGET = re.compile(r"(?<=[\s,])-?0x[0-9a-fA-F]++(?=\s*+(?:$|\^))")
_NAME = re.compile(r"\b\w++(?:\[\d++\])?")
_SYMBOL = re.compile(r"32@(?:lo|hi)\([^,]*+|`\((?P<name>[^)`]*+)\)")
_JUMP_TABLE = re.compile(r'BRANCH_TARGETS([^"]*)')
_MAXAS_LABEL = re.compile(r" (TARGET\d++)$")
_MAXAS_PUSH = re.compile(r"(?:SSY|PBK)\s++(TARGET\d++)")
_ENDS_A_PATH = re.compile(r"(?:SYNC|BRK|CONT|RET|EXIT|BRA\s++TARGET\d++)")


def first_address(section: Section) -> int | None:
    """Where the kernel starts by its printed addresses; None if lines have since been added or taken out."""
    starts = {row.address - address_of(n) for n, row in enumerate(section.rows) if row.address is not None}
    start = min(starts, default=0)
    return start if len(starts) <= 1 and start % GROUP_BYTES == 0 else None


def kernel_of(section: Section, target: Target | None, used_by_data: Collection[str]) -> Kernel:
    """`used_by_data` are the labels whose addresses the file keeps outside the code."""
    first = section.rows[0].location
    chip = chip_of_file(section.chip, target, first)
    stages = {stage.value: stage for stage in Stage}
    if section.stage not in (None, *stages):
        raise NvtargetError(f"the stage is one of {', '.join(stages)}, not {quoted(section.stage)}", first)
    lost = _lost_labels(section)
    reader = _Reader(section, section.labels | lost)
    instructions, tables = [], {}
    for position, row in enumerate(section.rows):
        try:
            instructions.append(insn := reader.instruction(position, row))
            if decode(insn.word).flow is Flow.INDIRECT and (table := reader.jump_table(row)):
                tables[position] = table
        except NvtargetError as error:
            raise NvtargetError(error.message, error.location or row.location) from None
    return Kernel(
        section.name or "kernel",
        chip,
        instructions,
        jump_tables=tables,
        registers=section.registers,
        stage=stages.get(section.stage or ""),
        pinned=bool(lost) or any(label in used_by_data for label in section.labels),
    )


def _lost_labels(section: Section) -> dict[str, int]:
    """`maxas.pl -e` leaves out the label of a target on a control word, and newer ptxas writes such targets.

    One SSY or PBK can be mended, if just one later group starts with code that nothing else could reach.
    """
    texts = [row.parts["text"] for row in section.rows]
    pushes = {match[1]: n for n, match in enumerate(map(_MAXAS_PUSH.fullmatch, texts)) if match}
    lost = pushes.keys() - section.labels.keys()
    if len(lost) != 1:
        return {}
    label, labelled = lost.pop(), set(section.labels.values())
    later_groups = (n for n in range(pushes[label] + 1, len(texts)) if n % PER_GROUP == 0)
    unreached = [n for n in later_groups if n not in labelled and _ENDS_A_PATH.fullmatch(texts[n - 1])]
    return {label: unreached[0]} if len(unreached) == 1 else {}


class _Reader:
    """Assembles a kernel's rows, or decodes them where the listing has their words."""

    def __init__(self, section: Section, labels: dict[str, int]) -> None:
        self._section = section
        self._labels = labels
        self._label_addresses = {name: address_of(position) for name, position in labels.items()}
        self._start = first_address(section)
        self._printed = {row.address: n for n, row in enumerate(section.rows)}
        self._has_codes = not section.is_envydis and any(row.parts["code"] for row in section.rows)
        self._words: list[int] = []
        self._codes: list[ControlCode] = []
        for row in section.rows:
            if row.address is not None and row.address % GROUP_BYTES == 0:
                message = f"Maxwell has a control word at {row.address:#x}, not an instruction"
                raise NvtargetError(
                    f"{message}: is this code for Kepler, or for Volta or later?", row.location
                )
        if self._has_codes and len(section.words) == len(section.rows):
            self._words = [word.bits for word in section.words]
        elif section.words:
            self._split_groups()

    def _split_groups(self) -> None:
        """Sort the words into control words and instructions. Each must lie between its row and the next."""
        words, rows = iter(self._section.words), self._section.rows
        start = (rows[0].address or 0) // GROUP_BYTES * GROUP_BYTES
        for position, row in enumerate(rows):
            if row.address not in (None, expected := start + address_of(position)):
                raise NvtargetError(f"expected the address {expected:#x}: is a line missing?", row.location)
            if position % PER_GROUP == 0:
                word = next(words, None)
                if word is None or word.location.line >= row.location.line:
                    raise NvtargetError("the control word before this instruction is missing", row.location)
                self._codes += codes_in(word.bits, word.location)
                _compare_sched_line(word.location, self._codes[-PER_GROUP:])
            word = next(words, None)
            following = rows[position + 1].location.line if position + 1 < len(rows) else math.inf
            if word is None or not row.location.line <= word.location.line < following:
                raise NvtargetError("this instruction's word is missing or out of place", row.location)
            self._words.append(word.bits)
        if extra := next(words, None):
            raise NvtargetError("the listing is cut: no instruction follows this word", extra.location)
        if self._section.name and len(rows) % PER_GROUP:
            raise NvtargetError("the listing is cut: this kernel ends inside a group", rows[-1].location)

    def instruction(self, position: int, row: Row) -> MachineInstruction:
        address = address_of(position)
        control = self._codes[position] if self._codes else None
        if self._section.is_envydis or (self._codes and not decode(self._words[position]).known):
            return MachineInstruction(self._words[position], control, address, row.location)
        word, reuse = self._assemble(position, row)
        if self._has_codes:
            written = self._written_code(row, reuse)
            if control and control.without_reuse() != written.without_reuse():
                raise NvtargetError(f"the control word disagrees with this code: it has {control}")
            control = control or written
        insn = MachineInstruction(word, control, address, row.location, 0 if control else reuse)
        if not self._words:
            return insn
        given = attrs.evolve(insn, word=self._words[position])
        symbols = (match["name"] not in self._labels for match in _SYMBOL.finditer(row.parts["text"]))
        if given.text != MachineInstruction(word, address=address, flags=reuse).text and not any(symbols):
            raise NvtargetError(
                f"the text disagrees with its word, {given.word:#018x}, which is {given.text}: "
                "to edit code, use the listing of `nvtarget disassemble`"
            )
        return given

    def _written_code(self, row: Row, reuse: int) -> ControlCode:
        if not row.parts["code"]:
            raise NvtargetError("this instruction has no control code, though others have")
        return code_as_found(control_bits(row.parts["code"])[0] | pack_fields({"ru": reuse}))

    def _assemble(self, position: int, row: Row) -> tuple[int, int]:
        text = " ".join(row.parts["text"].split())
        if constants := self._section.constants:
            text = _NAME.sub(lambda match: constants.get(match[0], match[0]), text)
        if (label := _MAXAS_LABEL.search(text)) and label[1] not in self._labels:
            raise NvtargetError(f"there is no label {quoted(label[1])}: if maxas lost it, check the cubin")
        # The linker fills in a symbol's address. Until then the word holds 0.
        linked = _SYMBOL.sub(lambda match: match[0] if match["name"] in self._labels else "0x0", text)
        address = address_of(position)
        word, reuse = assemble(linked, address, self._label_addresses)
        if linked != text and not self._words and decode(word).offset is not None:
            raise NvtargetError(f"the target of {quoted(text)} is no label of this kernel")
        if self._start != 0 and decode(word).offset is not None:
            return assemble(NUMERIC_TARGET.sub(self._own_address, linked), address, self._label_addresses)
        return word, reuse

    def _own_address(self, number: re.Match[str]) -> str:
        """The address in the kernel of what the listing prints at this one."""
        printed = int(number[0], 16)
        if self._start is not None:
            return hex(printed - self._start)
        position = self._printed.get(printed if printed % GROUP_BYTES else printed + WORD_BYTES)
        if position is None:
            raise NvtargetError(f"no line has the address {printed:#x}, to which this branches: use a label")
        return hex(address_of(position))

    def jump_table(self, row: Row) -> tuple[int, ...]:
        note = None if self._section.is_envydis else _JUMP_TABLE.search(row.parts["note"])
        names = note[1].replace(",", " ").split() if note else []
        for name in names:
            if self._labels.get(name) not in range(len(self._section.rows)):
                raise NvtargetError(f"the target {quoted(name)} is no label of an instruction in this kernel")
        return tuple(self._labels[name] for name in names)


def _compare_sched_line(place: Location, codes: list[ControlCode]) -> None:
    """envydis spells a control word out beside its bits."""
    parts = ENVYDIS.fullmatch(place.text)
    try:
        if parts and control_bits(parts["text"]) != [code.bits for code in codes]:
            raise NvtargetError("the codes on this line disagree with its word")
    except NvtargetError as error:
        raise NvtargetError(error.message, place) from None
