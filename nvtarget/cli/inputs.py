"""The programs in the files of a command, with progress shown while a long log is read."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from ..errors import NvtargetError
from ..ir import Program
from ..reports.layout import counted
from ..text.reading import programs_and_errors
from ..vocabulary import Stage
from .output import complain

_PATIENCE = 1.0  # Seconds before a progress bar appears.


class _Watched(io.RawIOBase):
    """A file that shows how much of it has been read, once that takes a while on a terminal."""

    def __init__(self, file: IO[bytes], name: str, size: int | None) -> None:
        self.name, self._file, self._size = name, file, size
        self._due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
        self._done = 0
        self.bar: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto1(buffer)  # type: ignore[attr-defined]
        self._done += count
        if self.bar is not None:
            self.bar.update(count)
        elif count and time.monotonic() > self._due:
            from tqdm import tqdm

            self.bar = tqdm(total=self._size, initial=self._done, unit="B", unit_scale=True, leave=False)
        return count

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        super().close()


class Inputs:
    """Of a log, the programs that are finished, or else those that are not. A lone program is always taken.

    Bad input is reported as it is met, and counted.
    """

    def __init__(self, names: Sequence[str], stage: str | None, *, finished: bool) -> None:
        self._names, self._finished = names, finished
        self._stage = Stage(stage) if stage else None
        self._current: _Watched | None = None
        self.taken = self.passed_over = self.failures = 0

    def __iter__(self) -> Iterator[Program]:
        for name in self._names:
            for program in self._wanted(name):
                self.taken += 1
                yield program

    def _wanted(self, name: str) -> Iterator[Program]:
        lone, seen, unwanted = None, 0, 0
        for found in self._read(name):
            seen, lone = seen + 1, None
            if isinstance(found, NvtargetError):
                self.fail(found)
            elif found.finished == self._finished:
                yield found
            else:
                unwanted, lone = unwanted + 1, found
        if lone and seen == 1:
            yield lone
            return
        self.passed_over += unwanted
        if unwanted == seen:
            self.fail(
                NvtargetError(f"each of the {seen} programs in {name} {self._unwanted}: give one alone")
            )

    def _read(self, name: str) -> Iterator[Program | NvtargetError]:
        try:
            opened = nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb")  # noqa: SIM115
            size = None if name == "-" else Path(name).stat().st_size
        except OSError as error:
            yield NvtargetError(f"cannot read {name}: {error.strerror}")
            return
        with opened as file, _Watched(file, "<stdin>" if name == "-" else name, size) as self._current:
            yield from programs_and_errors(io.BufferedReader(self._current), self._stage)

    def make_room(self) -> None:
        """Take the progress bar off the line that output is about to use."""
        if self._current and self._current.bar is not None:
            self._current.bar.clear()

    def fail(self, error: NvtargetError) -> None:
        self.failures += 1
        self.make_room()
        complain(error)

    @property
    def _unwanted(self) -> str:
        return "has virtual registers" if self._finished else "is already allocated"

    def remarks(self) -> list[str]:
        kind = "unfinished" if self._finished else "finished"
        return [f"passed over {counted(self.passed_over, f'{kind} program')}"] * bool(self.passed_over) + [
            f"{counted(self.failures, 'fault')} in the input"
        ] * bool(self.failures)
