"""Putting a changed kernel back into the listing that it came from, in that listing's dialect."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..errors import NvtargetError
from ..text.control import notations
from .codec import decode, spell
from .decoder import text_of
from .dialects import ENVYDIS, Row, Section
from .fields import WORD_BYTES
from .instruction import MachineInstruction
from .kernel import PER_GROUP, Kernel, branch_address, words_of
from .listing import NUMERIC_TARGET


def rewrite(lines: list[str], section: Section, old: Kernel, new: Kernel) -> None:
    """Replace the lines that hold a kernel's code."""
    if new.instructions == old.instructions:
        return
    code_lines = {place.line - 1 for _, place in (*section.rows, *section.words)}
    span = range(min(code_lines), max(code_lines) + 1)
    if len(old.instructions) % PER_GROUP == 0 and not section.is_maxas:
        new = new.padded()
    positions = {row.location: position for position, row in enumerate(section.rows)}
    origins = [positions.get(insn.location) if insn.location else None for insn in new.instructions]

    # Labels, comments and directives keep their order. Those before a control word stay before it.
    anchors = _anchors(old, new, origins)
    others = defaultdict(list)
    position = 0
    for index in span:
        if index not in code_lines:
            others[anchors[position]].append(lines[index])
        elif index + 1 == section.rows[min(position, len(section.rows) - 1)].location.line:
            position += 1

    ending = "\r\n" if lines[span.start].endswith("\r\n") else "\n"
    writer = _Writer(section, old, new)
    written = []
    for position, origin in enumerate(origins):
        written += others[position]
        written += (line + ending for line in writer.lines(position, origin))
    lines[span.start : span.stop] = written + others[len(origins)]


def _anchors(old: Kernel, new: Kernel, origins: Sequence[int | None]) -> list[int]:
    """For each old position, the new one before which the lines in front of it now belong."""
    anchors = [len(origins)] * (len(old.instructions) + 1)
    for position, origin in enumerate(origins):
        if origin is not None:
            anchors[origin] = min(anchors[origin], position)
            for was, now in zip(old.targets(origin) or (), new.targets(position) or (), strict=False):
                anchors[was] = min(anchors[was], now)
    for position in reversed(range(len(old.instructions))):
        anchors[position] = min(anchors[position], anchors[position + 1])
    return anchors


def _substituted(parts: re.Match[str], length: int, **groups: str) -> str:
    """The matched line up to `length`, with other text in some of its groups."""
    line = parts.string[:length]
    for name in sorted(groups, key=parts.span, reverse=True):
        if parts[name] is not None:
            line = line[: parts.start(name)] + groups[name] + line[parts.end(name) :]
    return line


class _Writer:
    """Writes each instruction on the pattern of its old line, and a new one on that of a plain line."""

    def __init__(self, section: Section, old: Kernel, new: Kernel) -> None:
        self._section, self._old, self._new = section, old, new
        self._start = section.start or 0
        self._groups = new.padded().instructions
        self._words = words_of(bytes(new))
        self._plain = next((row for row in section.rows if row.parts["text"][0] != "@"), section.rows[0])
        self._in_place = [insn.word for insn in new.instructions] == [insn.word for insn in old.instructions]
        self._has_braces = not section.is_envydis and any("{" in row.parts["lead"] for row in section.rows)
        self._word_column = section.words[0].location.text.rfind("/* 0x") if section.words else 0

    def lines(self, position: int, origin: int | None) -> Iterator[str]:
        insn = self._new.instructions[position]
        row = self._plain if origin is None else self._section.rows[origin]
        if self._section.has_control_words and position % PER_GROUP == 0:
            yield self._control_line(position)
        if self._section.is_envydis:
            text = _envydis_text(insn) if origin is None else self._retargeted(row.parts["text"], insn)
            yield self._envydis_line(insn.address, text)
        else:
            yield from self._instruction_lines(position, origin, row)

    def _control_line(self, position: int) -> str:
        group = self._groups[position : position + PER_GROUP]
        address = group[0].address - WORD_BYTES
        if not self._section.is_envydis:
            return self._with_word("", address)
        codes = " ".join(notations(insn.control)["envytools"] for insn in group if insn.control)
        return self._envydis_line(address, f"sched {codes}")

    def _envydis_line(self, address: int, text: str) -> str:
        mark = " " * len(self._plain.parts["mark"])  # It flags the target of a branch.
        if self._in_place:
            old = ENVYDIS.match(self._section.words[address // WORD_BYTES].location.text)
            mark = old["mark"] if old else mark
        high, low = divmod(self._words[address // WORD_BYTES], 1 << 32)
        return f"{self._start + address:08x}: {low:08x} {high:08x}{mark}{text}"

    def _with_word(self, line: str, address: int) -> str:
        return f"{line:<{max(self._word_column - 1, 0)}} /* {self._words[address // WORD_BYTES]:#018x} */"

    def _instruction_lines(self, position: int, origin: int | None, row: Row) -> Iterator[str]:
        insn, parts = self._new.instructions[position], row.parts
        lead, end = parts["lead"].replace("{", " "), parts["end"] if "}" not in parts["end"] else " ;"
        if self._issues_with_next(position):
            lead = f"{lead[:9]}{{{lead[10:]}"
        elif self._issues_with_next(position - 1):
            end = parts["end"] if "}" in parts["end"] else "         }"
        line = _substituted(
            parts,
            parts.end("end"),
            code=self._code(insn, parts["code"]),
            address=f"{self._start + insn.address:04x}",
            lead=lead,
            text=spell(insn.word, insn.reuse) if origin is None else self._merged(row, origin, insn),
            note="" if origin is None else parts["note"],
            end=end,
        )
        if self._section.words and "}" in end:
            yield line
            line = ""
        if self._section.words:
            line = self._with_word(line, insn.address)
        yield line if origin is None else line + parts["comment"]

    def _issues_with_next(self, position: int) -> bool:
        if not self._has_braces or not 0 <= position < len(self._new.instructions) - 1:
            return False
        code = self._new.instructions[position].control
        return code is not None and code.stall == 0 and not code.yields

    def _code(self, insn: MachineInstruction, written: str) -> str:
        if insn.control is None or (self._section.has_control_words and not written):
            return ""
        if self._section.is_maxas:
            return notations(insn.control)["maxas"]
        code = str(insn.control.without_reuse())
        if not written:
            return f"{code} "
        if written.startswith("[B"):
            return code
        return str(insn.control) if insn.reuse else f"[----:{code[1:]}"

    def _merged(self, row: Row, origin: int, insn: MachineInstruction) -> str:
        """The text as the user had it, with names and labels, but for operands whose reuse flag changed."""
        written = row.parts["text"].partition("^")[0].rstrip().split(",")
        before = text_of(insn.word, self._old.instructions[origin].reuse, insn.address).split(",")
        after = insn.text.split(",")
        if len(written) == len(after):
            after = [now if now != was else own for own, was, now in zip(written, before, after, strict=True)]
        text = self._retargeted(",".join(after), insn)
        if self._section.has_control_words:
            return text
        return text + spell(insn.word, insn.reuse, insn.address).removeprefix(insn.text)  # The hidden bits.

    def _retargeted(self, text: str, insn: MachineInstruction) -> str:
        target = branch_address(insn)
        return text if target is None else NUMERIC_TARGET.sub(f"{self._start + target:#x}", text)


def _envydis_text(insn: MachineInstruction) -> str:
    """envydis's spelling of the two instructions that scheduling adds."""
    decoded = decode(insn.word)
    if decoded.mnemonic == "NOP":
        return "nop 0x0"
    if decoded.mnemonic != "DEPBAR":
        raise NvtargetError(f"cannot write {insn.text} in envydis's syntax")
    counted = "LE" in decoded.modifiers
    barrier, left = decoded.waits[0] if counted else (0, 0)
    mask = sum(1 << other for other, _ in decoded.waits[counted:])
    return f"depbar {'le ' if counted else ''}{barrier:#x} {left:#x} {mask:#x}"
