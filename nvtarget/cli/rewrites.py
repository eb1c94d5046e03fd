"""The commands that read code and write it anew."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import NvtargetError
from ..ir import Program
from ..passes.fold import fold
from ..passes.legalize import legalize
from ..reports import Report
from ..reports.timeline import Timeline, timeline_data, timeline_svg, timeline_text
from ..reports.usage import program_title
from ..scheduler.cycles import count_cycles
from ..scheduler.schedule import schedule
from ..targets.maxwell import with_control_codes
from ..targets.target import Target
from ..text.programs import stage_line
from .inputs import Inputs, Reports
from .lookups import chosen_target
from .output import ANSWERED, BAD_INPUT, is_standard_output, remark, replacing


class _Failed(Exception):
    """Bad input, already reported."""


def _rewrite(
    arguments: Namespace,
    rewrite: Callable[[Program], tuple[Program, dict[str, Any]]],
    *,
    finished: bool,
    pictures: Sequence[tuple[Timeline, Timeline]] = (),
) -> int:
    inputs = Inputs(arguments, finished=finished)
    try:
        with replacing(arguments.output) as out:
            reports = Reports(inputs, "programs", arguments.json, out, gap="\n")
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
                reports.add(Report(f"{stage_line(stage)}\n{text}" if stage else text, data))
            svg = timeline_svg(pictures) if pictures else None
            if (
                svg
                and arguments.json
                and is_standard_output(arguments.output)
                and is_standard_output(arguments.svg)
            ):
                reports.finish(svg=svg)
                svg = None
            else:
                reports.finish()
            for omission in inputs.omissions():
                remark(omission)
            if inputs.failures:
                raise _Failed
            if svg:
                out.flush()
                with replacing(arguments.svg) as picture:
                    picture.write(svg)
    except _Failed:
        return BAD_INPUT
    return ANSWERED


def _figures(program: Program, unit: str, before: int, after: int, note: str = "") -> dict[str, Any]:
    remark(f"{program_title(program)}: {before} {unit} before{note}, {after} after")
    return {f"{unit}_before": before, f"{unit}_after": after}


def _run_pass(arguments: Namespace, run: Callable[[Program, Target], Program]) -> int:
    target = chosen_target(arguments.chip, arguments.overlay)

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
    target = with_control_codes(chosen_target(arguments.chip, arguments.overlay))
    pictures: list[tuple[Timeline, Timeline]] = []

    def rewrite(program: Program) -> tuple[Program, dict[str, Any]]:
        new = schedule(program, target, reorder=not arguments.keep_order, safe=arguments.safe)
        coded = program.instructions[0].control is not None
        old = program if coded else schedule(program, target, reorder=False)
        note = "" if coded else " (in the order given)"
        figures = _figures(program, "cycles", count_cycles(old, target), count_cycles(new, target), note)
        if arguments.timeline or arguments.svg:
            before, after = Timeline.of("before", old, target), Timeline.of("after", new, target)
            if arguments.svg:
                pictures.append((before, after))
            if arguments.timeline and arguments.json:
                figures |= {"timeline_before": timeline_data(before), "timeline_after": timeline_data(after)}
            elif arguments.timeline:
                remark(f"\n{timeline_text(before)}\n\n{timeline_text(after)}\n")
        return new, figures

    return _rewrite(arguments, rewrite, finished=True, pictures=pictures)
