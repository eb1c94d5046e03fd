"""The ways in: strings, paths and open files."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..errors import Location, NvtargetError, quoted, require
from ..ir import Instruction, Program
from ..vocabulary import Stage
from .instructions import instruction_from
from .lines import other_language, split_line
from .programs import Outcome
from .scanner import Scanner

Source = str | os.PathLike[str] | IO[str] | IO[bytes]

_TEXT = "<text>"


def parse_instruction(text: str) -> Instruction:
    """One instruction."""
    lines = enumerate(map(split_line, require(text, str, "text").split("\n")), 1)
    found = [(code, Location(_TEXT, n, column, line)) for n, (line, _, column, code) in lines if code]
    if len(found) != 1:
        raise NvtargetError(f"expected one instruction, found {len(found)} lines")
    code, location = found[0]
    try:
        return instruction_from(code, location)
    except NvtargetError as error:
        raise NvtargetError(other_language(code.split()) or error.message, error.location) from None


def parse_program(text: str, stage: Stage | None = None) -> Program:
    """One program. `stage` applies unless the text names one."""
    program, *others = read_programs(io.StringIO(require(text, str, "text"), newline=None), stage)
    if others:
        raise NvtargetError(f"expected one program, found {1 + len(others)}: use read_programs")
    return program


def read_programs(path_or_file: Source, stage: Stage | None = None) -> ProgramReader:
    """The programs of a log, one at a time. After an error, `next()` goes on with the rest of the log."""
    return ProgramReader(path_or_file, stage)


class ProgramReader(Iterator[Program]):
    """An iterator over programs. `outcomes` is the same one, but gives the errors instead of raising them."""

    def __init__(self, source: Source, stage: Stage | None = None) -> None:
        if stage is not None:
            require(stage, Stage, "stage")
        name = str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", _TEXT))
        self._scanner = Scanner(name, stage)
        self.outcomes = _outcomes(source, name, self._scanner)

    def __next__(self) -> Program:
        outcome = next(self.outcomes)
        if isinstance(outcome, NvtargetError):
            raise outcome
        return outcome

    @property
    def lines_passed_over(self) -> int:
        """The lines of other text so far. Blank lines and comments do not count."""
        return self._scanner.lines_passed_over


def _outcomes(source: Source, name: str, scanner: Scanner) -> Iterator[Outcome]:
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                yield from _scan(file, scanner)
        elif hasattr(source, "readline"):
            yield from _scan(source, scanner)
        else:
            yield NvtargetError(f"expected a path or an open file, not {quoted(source)}")
    except (OSError, ValueError) as error:
        yield NvtargetError(f"cannot read {name[:200]}: {getattr(error, 'strerror', None) or error}")
    except NvtargetError as error:
        yield error


def _scan(file: IO[Any], scanner: Scanner) -> Iterator[Outcome]:
    # Other programs write to the same log, in any encoding; IR itself is ASCII.
    binary = isinstance(file.read(0), bytes)
    text = io.TextIOWrapper(file, encoding="utf-8", errors="replace") if binary else file
    try:
        yield from scanner.scan(text)
    finally:
        if text is not file and isinstance(text, io.TextIOWrapper) and not text.closed:
            text.detach()  # The file is the caller's to close.
