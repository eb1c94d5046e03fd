"""The programs in the files of a command. They stream, so a log of any length takes the same memory."""

from __future__ import annotations

import os
import pickle
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TextIO, cast

from ..errors import NvtargetError
from ..ir import Program
from ..reports import Report
from ..reports.layout import counted
from ..text.reading import programs_and_errors
from .output import as_json, complain, say

_PATIENCE = 1.0  # Seconds before a progress bar appears.
_HELD_IN_MEMORY = 1 << 22


class Inputs:
    """Of each log, the programs that are finished, or else those that are not.

    Where a log has none of those, its only program is taken, or with `or_all` every one.
    Bad input is reported as it is met, and counted.
    """

    def __init__(self, arguments: Namespace, *, finished: bool, or_all: bool = False) -> None:
        self._arguments, self._finished, self._or_all = arguments, finished, or_all
        self._on_terminal = sys.stderr.isatty()
        self.taken = self.passed_over = self.failures = 0

    def __iter__(self) -> Iterator[Program]:
        for name in self._arguments.files:
            for program in self._wanted(name):
                self.taken += 1
                yield program

    def _wanted(self, name: str) -> Iterator[Program]:
        wanted = unwanted = faulty = 0
        # Only the end of a log shows that it has no wanted program, and a pipe cannot be read again.
        with SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
            for found in self._read(name):
                if isinstance(found, NvtargetError):
                    faulty += 1
                    self.fail(found)
                elif found.finished == self._finished:
                    wanted += 1
                    yield found
                else:
                    if not wanted and (self._or_all or not unwanted):
                        pickle.dump(found, held)
                    unwanted += 1
            if not wanted and (self._or_all or unwanted + faulty == 1):
                held.seek(0)
                yield from (pickle.load(held) for _ in range(unwanted))
                return
        self.passed_over += unwanted
        if not wanted and not faulty:
            fault = "has virtual registers" if self._finished else "is already allocated"
            self.fail(NvtargetError(f"each of the {unwanted} programs in {name} {fault}: give one alone"))

    def _read(self, name: str) -> Iterator[Program | NvtargetError]:
        with ExitStack() as stack:
            try:
                file = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            except OSError as error:
                yield NvtargetError(f"cannot read {name}: {error.strerror}")
                return
            if not hasattr(file, "name"):  # A caller's stand-in for standard input.
                cast(Any, file).name = "<stdin>"
            if self._on_terminal:
                from tqdm import tqdm

                size = None if name == "-" else os.fstat(file.fileno()).st_size
                # The raw file, since a buffered one has other ways to be read than `read`.
                watched = tqdm.wrapattr(
                    getattr(file, "raw", file), "read", total=size, delay=_PATIENCE, leave=False
                )
                file = cast(IO[bytes], stack.enter_context(watched))
            yield from programs_and_errors(file, self._arguments.stage)

    def make_room(self) -> None:
        """Take the progress bar off the line that output is about to use."""
        if self._on_terminal:
            with suppress(OSError):
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def fail(self, error: NvtargetError) -> None:
        self.failures += 1
        self.make_room()
        complain(error)

    def omissions(self) -> list[str]:
        kind = "unfinished program" if self._finished else "finished program"
        return [f"passed over {counted(self.passed_over, kind)}"] if self.passed_over else []

    def remarks(self) -> list[str]:
        faults = [f"{counted(self.failures, 'fault')} in the input"] if self.failures else []
        return self.omissions() + faults


class Reports:
    """Reports one after another or, as JSON, one object with a list that is written as it grows."""

    def __init__(
        self, inputs: Inputs, key: str, json: bool, out: TextIO | None = None, gap: str = ""
    ) -> None:
        self._inputs, self._json, self._out = inputs, json, out
        self._opening = f'{{"{key}": [' if json else ""
        self._separator = "," if json else gap
        self._started = False

    def add(self, report: Report) -> None:
        self._inputs.make_room()
        before = self._separator if self._started else self._opening
        if self._json:
            say(f"{before}\n  {as_json(report.data, None)}", self._out, end="")
        else:
            say(before + report.text, self._out)
        self._started = True

    def finish(self, **totals: object) -> None:
        if self._json:
            totals |= {"passed_over": self._inputs.passed_over, "input_errors": self._inputs.failures}
            before = "" if self._started else self._opening
            say(f"{before}\n], {as_json(totals, None).removeprefix('{')}", self._out)
