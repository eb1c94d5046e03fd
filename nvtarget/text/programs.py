"""Finding programs among the lines of a log or a paste."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count

from ..errors import Location, NvtargetError, quoted
from ..ir import Block, Edge, Instruction, Program
from ..ir.program import BLOCK_LABEL, MAIN, MAX_INSTRUCTIONS
from ..vocabulary import Stage
from .instructions import SIZES, instruction_from
from .lines import meant_as_instruction, opens_instruction, other_language, separates_programs, split_line

_HEADER = re.compile(r"(?!BB:)[A-Z_]\w*:-?[0-9]+ \((?:|(?:out|in) [^()]*)\)")
_BLOCK = re.compile(rf"({BLOCK_LABEL}):?(?: \(([0-9]{{1,9}}) instructions?\).*| - .*)?")
_EDGE = re.compile(rf"-> ({BLOCK_LABEL})(?: \(([a-z]+)\))?")
_STAGES = {f"shader: MESA_SHADER_{stage.name}": stage for stage in Stage}
_new = tuple.__new__  # Spares each line a call in Python.
_CUT_OFF = "the input is cut off in the middle of a line (if the line is whole, end it with a newline)"
_STRAY_HINT = " (a comment begins with //, and a new program with `MAIN:-1 ()`)"
_GAP_KEPT = 3
_CUTS = ("...", "…", "[...]")


def stage_line(stage: Stage) -> str:
    """The line that tells a reader the stage of the programs after it."""
    return next(line for line in _STAGES if _STAGES[line] is stage)


def _mistyped(words: list[str], location: Location) -> NvtargetError:
    """What was expected of a line that is not the instruction that it was meant to be."""
    try:
        if not other_language(words):
            instruction_from(" ".join(words), location)
    except NvtargetError as error:
        return error
    return NvtargetError(other_language(words) or "expected an instruction", location)


class _BlockDraft:
    def __init__(self, label: str | None, announced: int = 0) -> None:
        self.label = label
        self.announced = announced
        self.edges: list[Edge] = []
        self.instructions: list[Instruction] = []


class _Draft:
    """A program that is still being read."""

    def __init__(self) -> None:
        self.header: str | None = None
        self.blocks = [_BlockDraft(None)]
        self.labels: set[str] = set()
        self.room = MAX_INSTRUCTIONS
        self.last_number: str | None = None
        self.faulty = False

    @property
    def owes_instructions(self) -> bool:
        return len(self.blocks[-1].instructions) < self.blocks[-1].announced

    @property
    def sized(self) -> bool:
        """Whether its last instruction ends with a size, as all of Mesa's do."""
        last = next((block.instructions[-1] for block in reversed(self.blocks) if block.instructions), None)
        return bool(last and last.location and last.location.text.endswith(tuple(SIZES)))

    def finish(self, stage: Stage | None) -> Program:
        unlabelled, *drafts = self.blocks
        blocks = [Block(b.instructions, b.label, b.edges) for b in drafts if b.label]
        if unlabelled.instructions or unlabelled.edges:
            # Under a label that no branch or edge could mean.
            taken = self.labels | {i.target for b in self.blocks for i in b.instructions}
            taken |= {edge.target for b in self.blocks for edge in b.edges}
            label = next(f"BB:{n}" for n in count() if f"BB:{n}" not in taken)
            blocks.insert(0, Block(unlabelled.instructions, label, unlabelled.edges))
        return Program(blocks, stage, header=self.header or MAIN)


class Scanner:
    """Turns lines into programs. A faulty program gives its errors instead, and reading goes on."""

    def __init__(self, name: str, stage: Stage | None) -> None:
        self._name = name
        self._default_stage = self._stage = stage
        self._found: list[Program | NvtargetError] = []
        self._draft: _Draft | None = None
        self._gap: list[Location] = []  # The first lines of other text since the last line of IR.
        self._last_other: tuple[list[str], Location] | None = None
        self._lone_op: Instruction | None = None  # Such as `break`, which NIR has too.
        self._expects_program = False
        self._remark = ""

    def scan(self, lines: Iterable[str]) -> Iterator[Program | NvtargetError]:
        name, found, anything, any_text = self._name, self._found, False, False
        for line_number, line in enumerate(lines, 1):
            text, number, column, code = split_line(line)
            location = _new(Location, (name, line_number, column, text))
            try:
                if line[-1] != "\n" and self._is_cut(number, code):
                    end = location._replace(column=len(text) + 1)
                    raise NvtargetError(_CUT_OFF, end)
                if code:
                    any_text = True
                    self._read(number, code, location)
            except NvtargetError as error:
                self._reject(error)
            if found:
                anything = True
                yield from found
                found.clear()
        if not self._gap:
            self._adopt_lone_op()
        self._close()
        yield from found
        if not (anything or found):
            cause = self._remark or ("none of its lines is one" if any_text else "it is empty")
            yield NvtargetError(f"no instruction in {self._name}: {cause}")

    def _read(self, number: str | None, code: str, location: Location) -> None:
        if (number and code[0] >= "a") or opens_instruction(code):
            try:
                insn = instruction_from(code, location)
            except NvtargetError:
                pass
            else:
                if self._lone_op:
                    self._adopt_lone_op()
                if not number and (self._gap or not self._draft) and code.isalpha():
                    self._lone_op = insn
                else:
                    self._add(insn, number, location)
                return
        words = code.split()
        line = " ".join(words)
        if block := _BLOCK.fullmatch(line):
            self._adopt_lone_op()
            self._open_block(block[1], int(block[2] or 0), location)
        elif edge := _EDGE.fullmatch(line):
            self._continue(belongs=True).blocks[-1].edges.append(Edge(edge[1], edge[2] or "tree"))
        elif words[0] in _CUTS and not (words[1:] and meant_as_instruction(words[1:], False, False)):
            if self._draft:
                self._draft.blocks[-1].announced = 0
        elif line.startswith("shader: MESA_SHADER_"):
            self._close()
            self._stage, self._expects_program = _STAGES.get(line, self._default_stage), True
            self._gap.append(location)
        elif _HEADER.fullmatch(line):
            self._close()
            self._continue(belongs=False).header = line
        else:
            self._lone_op = None
            self._read_other(number, words, location)

    def _adopt_lone_op(self) -> None:
        """An op with nothing after it is an instruction if IR follows, or if there is no other text."""
        insn, self._lone_op = self._lone_op, None
        if insn and insn.location:
            self._add(insn, None, insn.location)

    def _read_other(self, number: str | None, words: list[str], location: Location) -> None:
        in_code = self._draft is not None and not self._gap
        if in_code and words[0].startswith(("BB:", "->")):
            raise NvtargetError(
                "expected a block such as `BB:1`, or an edge such as `-> BB:1 (tree)`", location
            )
        if words[0] != "EMIT:" and meant_as_instruction(words, bool(number), in_code):
            self._go_on(number, location)
            raise _mistyped(words, location)
        if len(self._gap) < _GAP_KEPT:
            self._gap.append(location)
        self._last_other = words, location
        self._remark = self._remark or other_language(words)

    def _open_block(self, label: str, announced: int, location: Location) -> None:
        if self._draft and label == self._draft.blocks[:2][-1].label and not self._draft.header:
            self._close()  # Without headers, the first label again is the next program.
        draft = self._continue(belongs=not self._draft or label not in self._draft.labels)
        if label in draft.labels:
            raise NvtargetError(f"there is already a block {label}", location)
        draft.labels.add(label)
        draft.blocks.append(_BlockDraft(label, announced))

    def _add(self, insn: Instruction, number: str | None, location: Location) -> None:
        draft = self._draft
        if self._gap or not draft or number == "0":
            draft = self._go_on(number, location)
        draft.last_number = number
        draft.room -= 1
        if draft.room == -1:
            raise NvtargetError(f"a program is limited to {MAX_INSTRUCTIONS:,} instructions", location)
        if not draft.faulty:
            draft.blocks[-1].instructions.append(insn)

    def _go_on(self, number: str | None, location: Location) -> _Draft:
        """The program of an instruction that follows other text, or that may be the first of a new one."""
        draft, before = self._draft, self._last_other
        if draft and number == "0" and draft.last_number and not (draft.header or draft.labels or self._gap):
            self._close()
        belongs = bool(draft and self._gap and self._gap_is_inside(draft, number))
        draft = self._continue(belongs)
        draft.last_number = number
        if before and not belongs and before[1].line == location.line - 1:
            words, place = before
            if words[0] != "EMIT:" and not other_language(words) and meant_as_instruction(words, False, True):
                self._reject(_mistyped(words, place))
        return draft

    def _gap_is_inside(self, draft: _Draft, number: str | None) -> bool:
        """In doubt it is, and so an error: to split a program in silence would hide its dependences."""
        if number and draft.last_number:
            return 0 < int(number) - int(draft.last_number) <= 1 + len(self._gap)
        if draft.blocks[-1].announced:
            return draft.owes_instructions and not draft.faulty
        first = self._gap[0]
        return first.text[first.column - 1] == "#" or (
            len(self._gap) == 1 and not separates_programs(first.text)
        )

    def _continue(self, belongs: bool) -> _Draft:
        """The program of a line of IR. Other text before it was inside that program if the line `belongs`."""
        if self._gap and self._draft:
            if belongs:
                stray = self._gap[0]
                found = quoted(stray.text[stray.column - 1 :])
                self._reject(NvtargetError(f"expected an instruction, found {found}{_STRAY_HINT}", stray))
            else:
                self._close()
        self._gap.clear()
        self._expects_program, self._last_other = False, None
        self._draft = self._draft or _Draft()
        return self._draft

    def _reject(self, error: NvtargetError) -> None:
        self._found.append(error)
        if self._draft:
            self._draft.faulty = True

    def _close(self) -> None:
        draft, self._draft, self._lone_op = self._draft, None, None
        if draft and not draft.faulty and draft.room < MAX_INSTRUCTIONS:
            self._found.append(draft.finish(self._stage))

    def _is_cut(self, number: str | None, code: str) -> bool:
        """Whether a last line without a line end is only the start of what Mesa wrote."""
        line, draft = " ".join(code.split()), self._draft
        if not (line or number) or line in _CUTS or line.endswith(tuple(SIZES)):
            return False
        if line.startswith(("MAIN:", "EMIT:", "shader: ")):
            return True
        is_code = bool(number or not line or opens_instruction(line))
        if not draft or self._gap:
            return self._expects_program and not is_code
        if not line or line.isdigit() or line in ("B", "BB", "-"):
            return True
        if line.startswith(("BB:", "->")):
            block = _BLOCK.fullmatch(line)
            return draft.owes_instructions or (draft.sized and not (block and block[2] == "0"))
        if not is_code:
            return draft.owes_instructions
        # Mesa ends every instruction with its size, and says how many each block has.
        announced = draft.blocks[-1].announced
        if draft.room == MAX_INSTRUCTIONS:
            return announced > 1
        return (
            draft.sized
            and bool(number) == bool(draft.last_number)
            and (draft.owes_instructions or not announced)
        )
