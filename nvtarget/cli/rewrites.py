"""The commands that read programs. They stream, so a log of any length takes the same memory."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any, TextIO

from ..errors import NvtargetError
from ..findings import Finding
from ..ir import Program
from ..passes.check import check
from ..passes.fold import fold
from ..passes.legalize import legalize
from ..reports import Report
from ..reports.findings import finding_data, finding_text
from ..reports.layout import counted
from ..reports.timeline import Timeline, timeline_data, timeline_svg, timeline_text
from ..reports.usage import program_title, usage_report
from ..scheduler.cycles import count_cycles
from ..scheduler.hazards import find_hazards
from ..scheduler.schedule import schedule
from ..targets.lookup import get_target
from ..targets.target import Target, with_control_codes
from ..text.programs import stage_line
from .inputs import Inputs
from .output import ANSWERED, BAD_INPUT, ILLEGAL, as_json, replacing, say


class _Stream:
    """Reports one after another or, as JSON, one object with a list that is written as it grows."""

    def __init__(
        self, inputs: Inputs, key: str, json: bool, out: TextIO | None = None, gap: str = ""
    ) -> None:
        self._inputs, self._json, self._out, self._gap = inputs, json, out, gap
        self._started = False
        if json:
            say(f'{{"{key}": [', out, end="")

    def add(self, report: Report) -> None:
        self._inputs.make_room()
        if self._json:
            say(f"{',' * self._started}\n  {as_json(report.data, None)}", self._out, end="")
        else:
            say(self._gap * self._started + report.text, self._out)
        self._started = True

    def finish(self, **totals: int) -> None:
        if self._json:
            totals |= {"passed_over": self._inputs.passed_over, "input_errors": self._inputs.failures}
            say(f"\n], {as_json(totals, None)[1:]}", self._out)


def run_check(arguments: Namespace) -> int:
    target = get_target(arguments.chip, arguments.overlay)
    inputs = Inputs(arguments.files, arguments.stage, finished=True)
    stream, counts = _Stream(inputs, "findings", arguments.json), Counter[str]()
    for program in inputs:
        findings: list[Finding] = check(program, target, arguments.threads)
        if any(insn.control for insn in program.instructions):
            try:
                findings += find_hazards(program, target)
            except NvtargetError as error:
                inputs.fail(error)
        for finding in sorted(findings, key=lambda finding: finding.location.line if finding.location else 0):
            counts[finding.severity] += 1
            stream.add(Report(finding_text(finding), finding_data(finding)))
    stream.finish(errors=counts["error"], warnings=counts["warning"], programs=inputs.taken)
    if not arguments.json and inputs.taken:
        totals = f"{counted(counts['error'], 'error')} and {counted(counts['warning'], 'warning')}"
        say("; ".join([f"{totals} in {counted(inputs.taken, 'program')}", *inputs.remarks()]))
    return BAD_INPUT if inputs.failures else ILLEGAL if counts["error"] else ANSWERED


def run_info(arguments: Namespace) -> int:
    target = get_target(arguments.chip, arguments.overlay)
    inputs = Inputs(arguments.files, arguments.stage, finished=True)
    stream = _Stream(inputs, "programs", arguments.json, gap="\n")
    for program in inputs:
        stream.add(usage_report(program, target, arguments.threads or 32))
    stream.finish()
    if not arguments.json and inputs.taken and inputs.remarks():
        say("\n" + "; ".join(inputs.remarks()))
    return BAD_INPUT if inputs.failures else ANSWERED


class _Failed(Exception):
    """Bad input, already reported."""


def _rewrite(
    arguments: Namespace,
    rewrite: Callable[[Program], tuple[Program, dict[str, Any]]],
    *,
    finished: bool,
    then: Callable[[], None] = lambda: None,
) -> int:
    inputs = Inputs(arguments.files, arguments.stage, finished=finished)
    try:
        with replacing(arguments.output) as out:
            stream = _Stream(inputs, "programs", arguments.json, out, gap="\n")
            for program in inputs:
                inputs.make_room()
                try:
                    new, figures = rewrite(program)
                except NvtargetError as error:
                    inputs.fail(error)
                    continue
                text, stage = str(new), new.stage
                data = {"program": text, "stage": stage and stage.value} | figures
                # With its stage, for the next command in a pipeline.
                stream.add(Report(f"{stage_line(stage)}\n{text}" if stage else text, data))
            stream.finish()
            if inputs.passed_over:
                say(inputs.remarks()[0], sys.stderr)
            if inputs.failures:
                raise _Failed
            then()
    except _Failed:
        return BAD_INPUT
    return ANSWERED


def _figures(program: Program, unit: str, before: int, after: int, remark: str = "") -> dict[str, Any]:
    say(f"{program_title(program)}: {before} {unit} before{remark}, {after} after", sys.stderr)
    return {f"{unit}_before": before, f"{unit}_after": after}


def _run_pass(arguments: Namespace, run: Callable[[Program, Target], Program]) -> int:
    target = get_target(arguments.chip, arguments.overlay)

    def rewrite(program: Program) -> tuple[Program, dict[str, Any]]:
        new = run(program, target)
        return new, _figures(program, "instructions", len(program.instructions), len(new.instructions))

    return _rewrite(arguments, rewrite, finished=False)


def run_fold(arguments: Namespace) -> int:
    return _run_pass(arguments, fold)


def run_legalize(arguments: Namespace) -> int:
    return _run_pass(arguments, legalize)


def run_schedule(arguments: Namespace) -> int:
    # An earlier chip is refused once, and not for each program.
    target = with_control_codes(get_target(arguments.chip, arguments.overlay))
    pictures: list[tuple[Timeline, Timeline]] = []

    def rewrite(program: Program) -> tuple[Program, dict[str, Any]]:
        new = schedule(program, target, reorder=not arguments.keep_order, safe=arguments.safe)
        coded = program.instructions[0].control is not None
        old = program if coded else schedule(program, target, reorder=False)
        remark = "" if coded else " (in the order given)"
        figures = _figures(program, "cycles", count_cycles(old, target), count_cycles(new, target), remark)
        if arguments.timeline or arguments.svg:
            before, after = Timeline.of("before", old, target), Timeline.of("after", new, target)
            pictures.extend([(before, after)] * bool(arguments.svg))
            if arguments.timeline and arguments.json:
                figures |= {"timeline_before": timeline_data(before), "timeline_after": timeline_data(after)}
            elif arguments.timeline:
                say(f"\n{timeline_text(before)}\n\n{timeline_text(after)}\n", sys.stderr)
        return new, figures

    def draw() -> None:
        if pictures:
            with replacing(arguments.svg) as out:
                out.write(timeline_svg(pictures))

    return _rewrite(arguments, rewrite, finished=True, then=draw)
